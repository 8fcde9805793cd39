// The strip of steps beside the trace. A mark is { color, glyph, text, filled }: how a step is labeled.
import { el, format } from "./dom.js";

const GROUP = 20;
// With more steps than this the rail scrolls, so the whole trace is drawn beside it.
const MOST_WITHOUT_OVERVIEW = 24;

export function createRail(editor) {
  const rail = editor.root.querySelector(".rail");
  const cells = editor.stops.map((stop, index) =>
    el(
      "button",
      { type: "button", tabIndex: -1, onclick: () => editor.goTo(index) },
      el("span", {}, index < editor.steps.length ? String(index + 1) : stop.dataset.short),
      el("small"),
      el("i"),
    ),
  );
  // In groups, so that the browser can leave out the ones that are not in view.
  const list = rail.appendChild(el("div", { className: "rail-steps" }));
  for (let at = 0; at < cells.length; at += GROUP) list.append(el("div", {}, ...cells.slice(at, at + GROUP)));
  editor.root.classList.toggle("many-steps", editor.steps.length >= 100);
  editor.root.classList.toggle("with-overview", cells.length > MOST_WITHOUT_OVERVIEW);
  const map = { marks: cells.map(() => []), landmarks: [] };
  let landmarksAt = cells.map(() => []);
  const drawn = [];
  let current;
  let overview;
  if (cells.length > MOST_WITHOUT_OVERVIEW) {
    // The rail works without it, so a failed download needs no message.
    import("./overview.js").then(({ createOverview }) => (overview = createOverview(editor, rail, map)), () => {});
  }

  function describe(index) {
    const name = editor.stops[index].ariaLabel ?? format(gettext("Step %s"), index + 1);
    const labels = map.marks[index].map((mark) => mark.text).filter(Boolean).join(", ") || gettext("not labeled");
    cells[index].title = cells[index].ariaLabel = [`${name}: ${labels}`, ...landmarksAt[index].map(({ label }) => label)].join(". ");
  }

  return {
    mark(index, marks) {
      const state = JSON.stringify(marks);
      if (drawn[index] === state) return;
      drawn[index] = state;
      map.marks[index] = marks;
      const [stop, cell] = [editor.stops[index], cells[index]];
      const shown = marks.filter((mark) => mark.text);
      describe(index);
      cell.lastChild.textContent = shown.map((mark) => mark.glyph).join("");
      cell.className = shown[0]?.filled ? "filled" : shown.length ? "marked" : "";
      cell.style.setProperty("--color", marks[0]?.color ?? "");
      stop.style.setProperty("--step-color", marks[0]?.color ?? "");
      stop.classList.toggle("filled", Boolean(marks[0]?.filled));
      const badge = ({ color, filled, text }) => el("span", { className: filled ? "badge filled" : "badge", color, dir: "auto" }, text);
      stop.querySelector(".step-status")?.replaceChildren(...shown.map(badge));
      overview?.draw();
    },
    // Each is { kind, glyph, label, stops }, the most important first.
    setLandmarks(landmarks) {
      const before = landmarksAt;
      map.landmarks = landmarks;
      landmarksAt = cells.map(() => []);
      for (const landmark of landmarks) for (const stop of landmark.stops) landmarksAt[stop].push(landmark);
      landmarksAt.forEach((here, index) => {
        if (here.length === before[index].length && here.every(({ kind }, i) => kind === before[index][i].kind)) return;
        cells[index].children[1].replaceChildren(...here.slice(0, 2).map(({ kind, glyph }) => el("b", { className: `mark-${kind}` }, glyph)));
        describe(index);
      });
      overview?.draw();
    },
    point(index) {
      if (current) Object.assign(current, { ariaCurrent: null, tabIndex: -1 });
      current = Object.assign(cells[index], { ariaCurrent: "step", tabIndex: 0 });
      overview?.point();
      if (cells.length <= 12) return;
      const fromMiddle = current.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 2;
      if (Math.abs(fromMiddle) > list.clientHeight * 0.4) list.scrollTop += fromMiddle;
    },
  };
}
