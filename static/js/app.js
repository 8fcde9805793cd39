// Behaviour that every page shares. Pages ask for it with data attributes: the CSP bars inline code.

export function toast(text, tone = "info") {
  const shelf = document.getElementById("toasts");
  if ([...shelf.children].some((shown) => shown.textContent === text)) return;
  const note = Object.assign(document.createElement("div"), { className: `alert ${tone}`, textContent: text });
  shelf.append(note);
  setTimeout(() => note.remove(), tone === "bad" ? 9000 : 3000);
}

// Read at each request, since signing in again in another tab replaces the token.
export function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? document.body.dataset.csrf;
}

// The CSP refuses style attributes but not the CSSOM.
export function applyStyleHooks(root) {
  const hooks = "[data-color], [data-width]";
  for (const element of [...(root.matches(hooks) ? [root] : []), ...root.querySelectorAll(hooks)]) {
    const { color, width } = element.dataset;
    if (color && CSS.supports("color", color)) element.style.setProperty("--color", color);
    if (width) element.style.inlineSize = `${parseFloat(width.replace(",", "."))}%`;
  }
}

// A stacked table has no header row on a phone, so each cell shows its own heading.
function nameCells() {
  for (const table of document.querySelectorAll("table.stacked")) {
    const headings = [...table.tHead.rows[0].cells].flatMap((th) =>
      Array(th.colSpan).fill(th.querySelector(".sr-only") ? "" : th.firstChild?.textContent));
    for (const cell of table.querySelectorAll("tbody td")) {
      if (cell.cellIndex && headings[cell.cellIndex] && cell.textContent.trim()) cell.dataset.heading = headings[cell.cellIndex];
    }
  }
}

function switchTheme() {
  const page = document.documentElement;
  const dark = page.dataset.theme ? page.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  page.dataset.theme = dark ? "light" : "dark";
  // A cookie lets the server send the next page in the right theme, with no flash.
  document.cookie = `theme=${page.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

async function copy(selector) {
  const source = document.querySelector(selector);
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    toast(gettext("Copied."), "good");
  } catch {
    // Browsers offer no clipboard on plain HTTP.
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    toast(gettext("Selected. Press Ctrl+C to copy."));
  }
}

const clicks = {
  "data-theme-switch": switchTheme,
  "data-copy": copy,
  "data-open-dialog": (selector) => document.querySelector(selector).showModal(),
  "data-close-dialog": (_, button) => button.closest("dialog").close(),
};

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  for (const [attribute, act] of Object.entries(clicks)) {
    const element = target.closest(`[${attribute}]`);
    if (element) act(element.getAttribute(attribute), element);
  }
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") for (const menu of document.querySelectorAll(".menu[open]")) menu.open = false;
});

document.addEventListener("change", ({ target }) => {
  if (target.dataset.selectAll) {
    for (const box of document.getElementsByName(target.dataset.selectAll)) box.checked = target.checked;
  }
  if (target.closest("[data-autosubmit]")) target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

// A form with `data-unsaved` asks before its changes are left behind.
function markUnsaved(target, value) {
  const form = target.closest("form[data-unsaved]");
  if (form) form.dataset.unsaved = value;
}
document.addEventListener("input", ({ target }) => markUnsaved(target, "yes"));
document.addEventListener("submit", ({ target }) => markUnsaved(target, ""));
for (const name of ["htmx:responseError", "htmx:sendError"]) document.addEventListener(name, ({ target }) => markUnsaved(target, "yes"));
addEventListener("beforeunload", (event) => {
  if (document.querySelector("form[data-unsaved='yes']")) event.preventDefault();
});

function failure(xhr) {
  const { status } = xhr;
  // A refusal says why in plain text.
  if ([400, 409, 413].includes(status) && xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  if (!status) return gettext("The server cannot be reached. Check your connection and try again.");
  if (status === 401 || status === 403) return gettext("You are signed out, or your role does not allow this. Reload the page.");
  if (status === 404) return gettext("That is no longer there. Reload the page.");
  return gettext("The server could not do that. Try again in a moment.");
}

for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, ({ target, detail }) => {
    if (!target.closest("[data-own-errors]")) toast(failure(detail.xhr), "bad");
  });
}
document.addEventListener("htmx:configRequest", ({ detail }) => { detail.headers["X-CSRFToken"] = csrfToken(); });
document.addEventListener("htmx:load", ({ target }) => applyStyleHooks(target));
document.addEventListener("toast", ({ detail }) => toast(detail.text, detail.tone));
document.addEventListener("htmx:load", nameCells);
applyStyleHooks(document.body);
nameCells();
