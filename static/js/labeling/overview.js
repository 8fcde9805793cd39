// The whole trace in one thin strip: labels on one side, marks on the other. A click goes there.
import { shape } from "../trace/screenshots.js";

// How many marks fit without touching, which makes each about three pixels thick.
const LINES = 260;

export function createOverview(editor, rail, map) {
  const { length } = editor.stops;
  // The rail's buttons and the keys do the same for someone who cannot see or point.
  const picture = shape("svg", { class: "rail-overview", viewBox: `0 0 10 ${length}`, preserveAspectRatio: "none", "aria-hidden": true });
  const content = picture.appendChild(shape("g", {}));
  const pointer = picture.appendChild(shape("path", {}));
  const thickness = length / LINES;
  const line = (index, left, width) => `M${left} ${index + 0.5 - thickness / 2}h${width}v${thickness}h${-width}z`;
  let frame = null;

  function paint() {
    frame = null;
    const labeled = [...map.marks.entries()].filter(([, marks]) => marks[0]?.text);
    const labels = [...Map.groupBy(labeled, ([, marks]) => marks[0].color)].map(([color, steps]) => {
      const path = shape("path", { d: steps.map(([index]) => `M0 ${index}h4v1h-4z`).join("") });
      path.style.fill = color;
      return path;
    });
    const ticks = map.landmarks.toReversed().map(({ kind, stops }) => shape("path", { class: `mark-${kind}`, d: stops.map((index) => line(index, 5, 5)).join("") }));
    content.replaceChildren(...labels, ...ticks);
  }

  const overview = {
    draw: () => (frame ??= requestAnimationFrame(paint)),
    point: () => pointer.setAttribute("d", line(editor.cursor, -2, 14)),
  };
  picture.addEventListener("click", ({ clientY }) => {
    const { top, height } = picture.getBoundingClientRect();
    editor.goTo(Math.min(Math.floor(((clientY - top) / height) * length), length - 1));
  });
  rail.append(picture);
  overview.draw();
  overview.point();
  return overview;
}
