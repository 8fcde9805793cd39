// The column beside the trace: the task, and under it the guidelines.
import { toast } from "../app.js";
import { trackHeight } from "../trace/index.js";
import { drawMaths } from "../trace/maths.js";

const panel = document.querySelector(".guidelines");
const { classList, style } = document.body;
const taskSize = new ResizeObserver(([{ target }]) => style.setProperty("--task-height", `${target.offsetHeight}px`));
let wanted = matchMedia("(width >= 64rem)").matches;
let loaded = null;
let available = false;

function draw() {
  panel.hidden = !(wanted && available);
  classList.toggle("with-guidelines", !panel.hidden);
  document.querySelector("[data-action=guidelines]")?.setAttribute("aria-expanded", !panel.hidden);
}

export function toggleGuidelines() {
  wanted = !wanted;
  draw();
}

// The number of the version in the panel, 0 if the project has none, and "" if it has not loaded.
export function guidelinesShown() {
  return available ? (panel.querySelector("[data-version]")?.dataset.version ?? "") : 0;
}

// The guidelines stay from trace to trace, and so does the place that one had scrolled to.
export async function showSide(guidelinesUrl) {
  const task = document.querySelector(".trace-task");
  taskSize.disconnect();
  style.setProperty("--task-height", "0px");
  if (task) taskSize.observe(task);
  const bar = document.querySelector(".editor-bar");
  if (bar) trackHeight(bar, document.body, "--bottom-bar");
  available = Boolean(guidelinesUrl);
  draw();
  if (!available || guidelinesUrl === loaded) return;
  const response = await fetch(guidelinesUrl, { headers: { "X-Requested-With": "fetch" } }).catch(() => null);
  if (!response?.ok) return toast(gettext("The guidelines could not be loaded. Reload the page to try again."), "bad");
  if (loaded) toast(gettext("The guidelines have changed. Please read them again."));
  loaded = guidelinesUrl;
  panel.innerHTML = await response.text();
  drawMaths(panel);
}
