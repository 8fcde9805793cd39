// The panel with the raw text of a step, or of another part of the trace.
import { button, el, format } from "../labeling/dom.js";
import { ask } from "./parts.js";

// An open panel, else the task if it has the focus, else the step in view, else the end.
function groupBeingRead(trace) {
  const panel = trace.querySelector("[data-panel][open]:not([data-panel=files])");
  if (panel) return panel.dataset.panel;
  if (document.activeElement.matches(".trace-task")) return "task";
  const top = trace.querySelector(".trace-bar").getBoundingClientRect().bottom;
  const isBelow = (step) => step.getBoundingClientRect().bottom > top + 40;
  if (trace.querySelector(".trace-final[aria-current]")) return "end";
  const current = trace.querySelector(".step[aria-current]");
  const step = current && isBelow(current) ? current : [...trace.querySelectorAll(".step")].find(isBelow);
  return step?.dataset.step ?? "end";
}

function groupsOf(trace) {
  const panels = [...trace.querySelectorAll("[data-panel]:not([data-panel=files], [data-panel=task])")];
  return [
    new Option(gettext("Task"), "task"),
    ...panels.map((panel) => new Option(panel.ariaLabel, panel.dataset.panel)),
    ...Array.from(trace.querySelectorAll(".step"), (_, index) => new Option(format(gettext("Step %s"), index + 1), index)),
    new Option(gettext("After the last step"), "end"),
  ];
}

export function toggleRaw(trace, group = groupBeingRead(trace)) {
  const open = trace.querySelector(".trace-raw[open]");
  if (open) return open.close();
  const body = el("div", { className: "panel-body", tabIndex: 0 });
  const picker = el("select", { ariaLabel: gettext("Part of the trace"), onchange: show }, ...groupsOf(trace));
  const title = gettext("Raw text");
  const close = button("", () => panel.close(), gettext("Close"), "escape");
  const header = el("div", { className: "card-header" }, el("div", { className: "row" }, el("h2", {}, title), picker), close);
  const panel = el("dialog", { className: "trace-panel trace-raw", ariaLabel: title, onclose: () => panel.remove() }, header, body);

  async function show() {
    const key = `raw:${picker.value}`;
    body.textContent = gettext("Loading…");
    const parts = await ask(trace, "parts", { key }).catch(() => null);
    if (key !== `raw:${picker.value}`) return;
    if (parts) body.innerHTML = parts[key];
    else body.replaceChildren(el("p", {}, gettext("The text could not be loaded. Check your connection.")), button("", show, gettext("Try again")));
  }

  picker.value = group;
  trace.appendChild(panel).showModal();
  body.focus();
  show();
}
