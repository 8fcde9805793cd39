// The trace's own page. It has no editor, so it binds the keys for reading and follows links to steps itself.
import { toast } from "../app.js";
import { reveal } from "../labeling/scrolling.js";
import { focusSearch, toggleRaw } from "./index.js";
import { load } from "./parts.js";

const trace = document.querySelector(".trace");

document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  const run = { "/": focusSearch, b: () => toggleRaw(trace) }[key];
  if (!run || ctrlKey || metaKey || altKey || target.matches("input, textarea, select")) return;
  event.preventDefault();
  run();
});

function point(step) {
  trace.querySelector(".step[aria-current]")?.removeAttribute("aria-current");
  step.ariaCurrent = "step";
}

// Its neighbours are loaded too, since they would push it out of view when they come.
async function openAt(number) {
  const steps = [...trace.querySelectorAll(".step")];
  const step = steps[number - 1];
  if (!step) return toast(gettext("This trace has no step with that number."), "bad");
  point(step);
  step.focus({ preventScroll: true });
  reveal(trace, step);
  await load(steps.slice(Math.max(number - 4, 0), Number(number) + 3).map((near) => near.querySelector(".step-body")));
  if (step.ariaCurrent) reveal(trace, step);
}

const stepInHash = () => location.hash.match(/^#step-(\d+)$/)?.[1];
trace.addEventListener("trace:step", ({ target }) => point(target));
addEventListener("hashchange", () => stepInHash() && openAt(stepInHash()));

const asked = new URLSearchParams(location.search);
const number = stepInHash() ?? asked.get("step");
if (number) await openAt(number);
if (asked.get("q")) {
  const input = trace.querySelector(".trace-search input");
  input.value = asked.get("q");
  focusSearch(trace);
  input.dispatchEvent(new Event("input"));
}
