// Keeps the current step and the part of the page that is in view together.

const SETTLING_FRAMES = 8;
// In pixels: about two lines of a step must show before a key may act on it.
const READABLE = 40;
const CONTROLS = 48;
const ROOM_FOR_STEP = 200;

let settling = null;

function freeArea(root) {
  const bar = root.querySelector(".trace-bar");
  const top = (parseFloat(getComputedStyle(bar).top) || 0) + bar.offsetHeight;
  return { top, bottom: innerHeight - (root.querySelector(".editor-bar")?.offsetHeight ?? 0) };
}

// A step's heading and buttons follow the view, so only what lies between them counts.
function shows(stop, { top, bottom }) {
  const box = stop.getBoundingClientRect();
  const [head, controls] = [".step-head", ".step-controls"].map((part) => stop.querySelector(`:scope > ${part}`)?.offsetHeight ?? 0);
  const [start, end] = [box.top + head, box.bottom - controls];
  const seen = Math.min(end, bottom - Math.min(controls, CONTROLS)) - Math.max(start, top + head);
  return seen >= Math.min(READABLE, end - start) - 1;
}

export function isInView(root, stop) {
  return shows(stop, freeArea(root));
}

// The stop in view that is nearest to the current one, or else the one that was just scrolled past.
export function nearestToView({ root, stops, cursor }) {
  const area = freeArea(root);
  let [first, last] = [0, stops.length - 1];
  while (first < last) {
    const middle = (first + last) >> 1;
    if (stops[middle].getBoundingClientRect().bottom > area.top) last = middle;
    else first = middle + 1;
  }
  const seen = [];
  for (let index = first; stops[index]?.getBoundingClientRect().top < area.bottom; index++) {
    if (shows(stops[index], area)) seen.push(index);
  }
  return seen.find((index) => index >= cursor) ?? seen.at(-1) ?? first;
}

function stopSettling() {
  cancelAnimationFrame(settling);
  settling = null;
}

// Scrolls only when it has to. What the user said just before the step shows too, as far as it fits.
// If not all fits, the start of `wanted` is what stays in view.
export function reveal(root, stop, wanted = stop) {
  stopSettling();
  const context = stop.previousElementSibling;
  const first = context?.matches(".trace-context:not(:empty)") ? context : stop;
  const offset = () => {
    const { top, bottom } = freeArea(root);
    const lowest = Math.max(bottom - ROOM_FOR_STEP, top + 4);
    return Math.max(first.getBoundingClientRect().top - top - 4, wanted.getBoundingClientRect().top - lowest);
  };
  const { top, bottom } = freeArea(root);
  if (first.getBoundingClientRect().top >= top && stop.getBoundingClientRect().bottom <= bottom) return;
  // Unlike scrollBy, this makes the browser lay out a step that it has skipped so far.
  stop.scrollIntoView({ block: "start" });
  scrollBy(0, offset());
  settle(stop, offset, SETTLING_FRAMES);
}

// What is out of view has only an estimated height, so the page can shift once it is drawn.
function settle(stop, offset, frames) {
  settling = frames === 0 ? null : requestAnimationFrame(() => {
    if (!stop.isConnected) return stopSettling();
    if (Math.abs(offset()) > 2) scrollBy(0, offset());
    settle(stop, offset, frames - 1);
  });
}

export function followScrolling(editor, signal) {
  const options = { signal, passive: true };
  for (const name of ["wheel", "touchmove", "pointerdown", "keydown", "trace:step"]) addEventListener(name, stopSettling, { ...options, capture: true });
  addEventListener("scroll", () => {
    const { root, stops } = editor;
    const focused = document.activeElement;
    if (settling !== null || !root.isConnected || !stops.length || isInView(root, stops[editor.cursor])) return;
    if (focused.matches("textarea, input") && stops[editor.cursor].contains(focused)) return;
    const index = nearestToView(editor);
    if (isInView(root, stops[index])) editor.goTo(index, { scroll: false, focus: stops[editor.cursor].contains(focused) });
  }, options);
}
