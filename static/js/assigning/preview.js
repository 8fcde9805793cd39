// The preview beside the trace table, and the keys that walk through the rows.
import { applyStyleHooks } from "../app.js";

const pane = document.querySelector("#preview");
const rows = [...document.querySelectorAll("[data-preview]")];
let current = -1;
let request;

async function show(index) {
  const row = rows[index];
  if (!row) return;
  rows[current]?.removeAttribute("aria-current");
  current = index;
  row.ariaCurrent = "true";
  pane.hidden = false;
  (row.querySelector(".hit") ?? row.querySelector("a")).focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
  request?.abort();
  const { signal } = (request = new AbortController());
  const url = `${row.dataset.preview}?${new URLSearchParams({ search: pane.dataset.search })}`;
  const html = await fetch(url, { signal, headers: { "X-Requested-With": "fetch" } })
    .then((response) => response.ok && response.text()).catch(() => null);
  if (signal.aborted) return;
  if (html) pane.innerHTML = html;
  else pane.textContent = gettext("The preview could not be loaded. Reload the page.");
  pane.scrollTop = 0;
  applyStyleHooks(pane);
}

function close() {
  if (pane) pane.hidden = true;
}

const keys = {
  j: () => show(current + 1),
  k: () => show(Math.max(current - 1, 0)),
  x: () => rows[current]?.querySelector("[name=traces]")?.click(),
  "/": () => document.querySelector("[data-complete]").focus(),
  Escape: close,
};

document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || target.closest("input:not([type=checkbox]), textarea, select, dialog")) return;
  const arrow = target.closest("[data-preview]") && { ArrowDown: keys.j, ArrowUp: keys.k }[key];
  const act = arrow || keys[key];
  if (!act) return;
  event.preventDefault();
  act();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-close-preview]")) close();
  else if (!target.closest("a, input") && getSelection().isCollapsed) show(rows.indexOf(target.closest("[data-preview]")));
});
