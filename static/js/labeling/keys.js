// One table of shortcuts. A binding is { key, label, run, when, repeats, inDialog, anywhere, group }.
// Unless it says `anywhere`, it runs only while the current step is on the screen.
import { el, kbd } from "./dom.js";

const TYPING = "textarea, select, input:not([type=checkbox], [type=radio]), [contenteditable]";
const PRESSABLE = "button, a, summary, input";
const PLACES = { Slash: "/", BracketLeft: "[", BracketRight: "]", Comma: ",", Period: ".", Semicolon: ";" };
const SHIFTED_PLACES = { Slash: "?", Comma: "<" };

// The character first, then the key's place, so that Cyrillic and AZERTY layouts work too.
function namesOf({ key, code, shiftKey }) {
  const name = key === " " ? "space" : key.toLowerCase();
  if (/^[a-z]/.test(name) && name !== "dead") return [name];
  if (code.startsWith("Key") && !/^[ -~]$/.test(key)) return [name, code.at(-1).toLowerCase()];
  if (code.startsWith("Digit") && !shiftKey) return [name, code.at(-1)];
  const place = (shiftKey ? SHIFTED_PLACES : PLACES)[code];
  // A Russian keyboard has its full stop on the key for "/", and letters on the other signs.
  return code === "Slash" && ".,".includes(key) ? [place] : [name, place];
}

export function onKey(event, editor) {
  // Safari ends a composition before the key that ends it, and marks that key 229.
  if (event.isComposing || event.keyCode === 229 || event.defaultPrevented || !event.key) return;
  const { target, key } = event;
  const command = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const inDialog = document.querySelector("dialog[open]");
  const act = (run) => {
    event.preventDefault();
    run();
  };
  if (command && key === "Enter") return inDialog || event.repeat || act(() => editor.submit());
  if (target.matches(TYPING)) {
    const leaves = key === "Escape" || (key === "Enter" && target.matches("input"));
    if (leaves && !inDialog && target.closest(".step, .stop, .trace-jump")) act(() => editor.focus());
    return;
  }
  const names = namesOf(event);
  if (command && names.includes("z") && !event.shiftKey && !inDialog) return act(() => editor.undo());
  if (command || event.altKey || (["Enter", " "].includes(key) && target.matches(PRESSABLE))) return;
  for (const name of names) {
    const binding = editor.bindings.find((b) => b.key === name && (!inDialog || b.inDialog) && (!b.when || b.when()));
    if (!binding) continue;
    return act(() => {
      // A key that is held down must not label or submit what nobody has read.
      if (event.repeat && !binding.repeats) return;
      if (binding.anywhere || inDialog || editor.insistOnView()) binding.run();
    });
  }
}

export function helpDialog(bindings) {
  const listed = bindings.filter((b, i) => b.label && bindings.findIndex((a) => a.label && a.key === b.key) === i);
  const row = (keys, label) => el("div", {}, el("dt", {}, ...keys), el("dd", { dir: "auto" }, label));
  const spoken = (key) => Object.assign(kbd(key), { ariaHidden: null });
  const groups = [...Map.groupBy(listed, ({ group }) => group)].map(([group, some]) => [group, some.map(({ key, label }) => row([spoken(key)], label))]);
  groups.push([gettext("In a text box"), [row([spoken("escape")], gettext("Leave the box")), row([spoken("Ctrl"), spoken("enter")], gettext("Submit"))]]);
  const title = gettext("Keyboard shortcuts");
  const dialog = el(
    "dialog",
    { className: "wide key-help", ariaLabel: title },
    el(
      "div",
      { className: "card-header" },
      el("h2", {}, title),
      el("button", { type: "button", className: "btn small", onclick: () => dialog.close() }, gettext("Close"), kbd("escape")),
    ),
    el("div", { className: "key-groups" }, ...groups.map(([group, rows]) => el("section", {}, el("h3", {}, group), el("dl", {}, ...rows)))),
  );
  return dialog;
}
