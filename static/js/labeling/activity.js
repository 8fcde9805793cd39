// Seconds of work. A pause between two inputs counts as reading, unless it is long.

const LONGEST_PAUSE_MS = 60_000;

let lastInput = performance.now();
let counted = 0;

function note() {
  const now = performance.now();
  if (lastInput !== null && now - lastInput <= LONGEST_PAUSE_MS) counted += now - lastInput;
  lastInput = document.hidden ? null : now;
}

for (const name of ["keydown", "input", "pointerdown", "pointermove", "wheel", "visibilitychange"]) {
  document.addEventListener(name, note, { capture: true, passive: true });
}

export function hasSeconds() {
  return counted >= 1000;
}

export function takeSeconds() {
  const seconds = counted / 1000;
  counted = 0;
  return seconds;
}

// For a report that was not paid.
export function returnSeconds(seconds) {
  counted += seconds * 1000;
}
