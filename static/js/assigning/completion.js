// Suggestions below the search line. Enter takes the marked one, and searches if none is marked.
const input = document.querySelector("[data-complete]");
const list = document.querySelector("#suggestions");
let request;
let offered = [];
let marked = -1;

function mark(index) {
  marked = index;
  for (const [at, option] of [...list.children].entries()) option.ariaSelected = at === index;
  const option = list.children[index];
  option?.scrollIntoView({ block: "nearest" });
  if (option) input.setAttribute("aria-activedescendant", option.id);
  else input.removeAttribute("aria-activedescendant");
}

function show(suggestions) {
  request?.abort();
  offered = suggestions;
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  list.replaceChildren(...suggestions.map(({ text, help }, index) => {
    const option = element("li", { id: `suggestion-${index}`, role: "option" });
    option.append(element("bdi", { className: "mono", textContent: text }), element("span", { className: "muted", textContent: help }));
    return option;
  }));
  list.hidden = !suggestions.length;
  input.ariaExpanded = !list.hidden;
  mark(-1);
}

async function suggest({ always = false } = {}) {
  const typed = input.value.slice(0, input.selectionStart);
  if (!always && !/\S$/.test(typed)) return show([]);
  request?.abort();
  request = new AbortController();
  mark(-1);
  const options = { signal: request.signal, headers: { "X-Requested-With": "fetch" } };
  const url = `${input.dataset.complete}?${new URLSearchParams({ typed })}`;
  // The line works without suggestions, so a failure needs no message.
  const answer = await fetch(url, options).then((response) => response.json()).catch(() => null);
  if (answer) show(answer.suggestions);
}

function take(index) {
  const { line } = offered[index];
  const rest = input.value.slice(input.selectionStart).replace(/^\S+/, "");
  input.value = line + rest;
  input.setSelectionRange(line.length, line.length);
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

input.addEventListener("input", () => suggest());
input.addEventListener("blur", () => show([]));
input.addEventListener("keydown", (event) => {
  const { key, isComposing } = event;
  if (isComposing) return;
  if (key === "ArrowDown" && list.hidden) suggest({ always: true });
  else if (key === "ArrowDown") mark((marked + 1) % offered.length);
  else if (key === "ArrowUp" && !list.hidden) mark(marked > 0 ? marked - 1 : offered.length - 1);
  else if (["Enter", "Tab"].includes(key) && marked >= 0) take(marked);
  else if (key === "Escape" && !list.hidden) show([]);
  else if (key === "Escape") input.blur();
  else return;
  event.preventDefault();
});
list.addEventListener("mousedown", (event) => {
  event.preventDefault();
  const option = event.target.closest("li");
  if (option) take([...list.children].indexOf(option));
});
