// Brings a rendered trace to life. It binds no keys: the page that shows the trace does that.
import { drawMaths } from "./maths.js";
import { load, loadStepsNearView, reportFailure, setFolds } from "./parts.js";
import { drawMarks, zoomFrame } from "./screenshots.js";

const ready = new WeakSet();

export function focusSearch(root = document) {
  const input = root.querySelector(".trace-search input");
  input?.focus({ preventScroll: true });
  input?.select();
}

export function togglePanel(name, trace = document) {
  const panel = trace.querySelector(`[data-panel="${name}"]`);
  if (!panel) return false;
  const wasOpen = panel.open;
  trace.querySelector(".trace-panel[open]")?.close();
  if (!wasOpen) {
    panel.showModal();
    panel.lastElementChild.focus();
    load([panel.lastElementChild]);
  }
  return true;
}

// `group` is a step's index, "task", "end" or a panel's name. By default it is what is being read.
export async function toggleRaw(trace, group) {
  const raw = await import("./raw.js").catch(reportFailure);
  raw?.toggleRaw(trace, group);
}

// With what was said just before the step, unless that is only the standard instructions.
export function toggleFolds(step, open, isWanted) {
  const context = step.previousElementSibling?.matches(".trace-context") ? step.previousElementSibling : null;
  const folds = [...(context?.querySelectorAll(".fold:not(.short)") ?? []), ...step.querySelectorAll(".fold")];
  return setFolds(folds, open ?? folds.some((fold) => !fold.matches(".open")), isWanted);
}

export function zoom(step) {
  zoomFrame(step.querySelector(".shot-frame"));
}

function announceStep(step) {
  step.dispatchEvent(new CustomEvent("trace:step", { bubbles: true, detail: { step: Number(step.dataset.step) } }));
}

// Most traces are read without a search, so its code comes when the box is first used.
function offerSearch(trace) {
  const input = trace.querySelector(".trace-search input");
  const searcher = () => import("./search.js").then(({ searchOf }) => searchOf(trace, announceStep), reportFailure);
  input.addEventListener("focus", searcher);
  input.addEventListener("input", async () => (await searcher())?.soon());
  input.addEventListener("keydown", async (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Enter") return (await searcher())?.next(event.shiftKey ? -1 : 1);
    input.blur();
    trace.querySelector(".step[aria-current]")?.focus({ preventScroll: true });
  });
}

export function clearSearch(root) {
  const input = root.querySelector(".trace-search input");
  input.value = "";
  input.dispatchEvent(new Event("input"));
}

// Bars wrap on a narrow screen, and what sticks beside them has to know how far.
export function trackHeight(bar, root, property) {
  const note = () => bar.isConnected && root.style.setProperty(property, `${bar.offsetHeight}px`);
  new ResizeObserver(() => requestAnimationFrame(note)).observe(bar);
}

function onClick({ target, currentTarget: trace }) {
  const button = target.closest("button");
  if (target.matches(".trace-panel, .trace-zoom")) target.close(); // a click on the backdrop
  if (!button) return;
  const { panelButton, goToStep } = button.dataset;
  if (panelButton) togglePanel(panelButton, trace);
  if ("rawButton" in button.dataset) toggleRaw(trace);
  if (button.matches(".shot-frame")) zoomFrame(button);
  if (button.matches(".fold-toggle")) setFolds([button.parentElement], !button.parentElement.matches(".open"));
  if (goToStep) {
    const step = trace.querySelector(`.step[data-step="${goToStep}"]`);
    button.closest("dialog")?.close();
    step.focus({ preventScroll: true });
    step.scrollIntoView();
    announceStep(step);
  }
}

function showKeys(trace) {
  const keys = JSON.parse(trace.closest("[data-keys]")?.dataset.keys ?? "{}");
  for (const control of trace.querySelectorAll(".trace-bar [data-key]")) {
    const textContent = keys[control.dataset.key];
    if (textContent) control.append(Object.assign(document.createElement("kbd"), { textContent, ariaHidden: true }));
  }
}

export function setUp(root) {
  for (const trace of root.matches(".trace") ? [root] : root.querySelectorAll(".trace")) {
    if (ready.has(trace)) continue;
    ready.add(trace);
    trace.addEventListener("click", onClick);
    trace.addEventListener("load", ({ target }) => target.matches(".shot-frame img") && drawMarks(target), { capture: true });
    trace.querySelectorAll(".shot-frame img").forEach(drawMarks);
    showKeys(trace);
    offerSearch(trace);
    trackHeight(trace.querySelector(".trace-bar"), trace, "--bar-height");
    loadStepsNearView(trace);
  }
  drawMaths(root);
}

document.addEventListener("htmx:load", ({ target }) => setUp(target));
setUp(document.body);
