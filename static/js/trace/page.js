// The trace's own page has no editor, so it binds the two keys for reading itself.
import { focusSearch, toggleRaw } from "./index.js";

document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  const run = { "/": focusSearch, b: () => toggleRaw(document.querySelector(".trace")) }[key];
  if (!run || ctrlKey || metaKey || altKey || target.matches("input, textarea, select")) return;
  event.preventDefault();
  run();
});
