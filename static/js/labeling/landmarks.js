// The places worth finding in a long trace, and the control that jumps between them.
import { button, el, format } from "./dom.js";

const KINDS = {
  match: { glyph: "◆", label: gettext("Search match") },
  disagreement: { glyph: "≠", label: gettext("Disagreement") },
  comment: { glyph: "¶", label: gettext("Comment") },
  note: { glyph: "✎", label: gettext("Note") },
  failed: { glyph: "!", label: gettext("Failed call") },
  repeat: { glyph: "↻", label: gettext("Repeated call") },
  user: { glyph: "@", label: gettext("User message") },
};

export function createLandmarks(editor) {
  // By kind: { glyph, label, stops }, with the stops in order.
  const kinds = new Map(Object.entries(KINDS).map(([kind, look]) => [kind, { kind, ...look, stops: [] }]));
  const present = () => [...kinds.values()].filter(({ stops }) => stops.length);
  const picker = el("select", { ariaLabel: gettext("Kind of mark to jump to"), onchange: ({ isTrusted }) => isTrusted && editor.focus() });
  const arrow = (direction, text, ariaLabel, key) => Object.assign(button("ghost", () => jump(direction), text, key), { ariaLabel, title: ariaLabel });
  const control = el("span", { hidden: true }, picker, arrow(-1, "↑", gettext("Previous mark"), ","), arrow(1, "↓", gettext("Next mark"), "."));
  editor.root.querySelector(".trace-jump").append(control);

  function jump(direction) {
    const chosen = picker.value ? [kinds.get(picker.value)] : present();
    const stops = chosen.flatMap((kind) => kind.stops).sort((a, b) => direction * (a - b));
    if (!stops.length) return editor.say(gettext("This trace has no marks."));
    const stop = stops.find((index) => direction * (index - editor.cursor) > 0) ?? stops[0];
    editor.goTo(stop);
    if (picker.value === "match") editor.stops[stop].dispatchEvent(new CustomEvent("trace:show-match", { bubbles: true, detail: editor.stops[stop] }));
    if (picker.value === "comment") editor.showComment();
  }

  function set(kind, stops, look = {}) {
    const before = kinds.get(kind) ?? { kind, glyph: "•", label: kind, stops: [] };
    const sorted = [...new Set(stops)].filter((stop) => editor.stops[stop]).sort((a, b) => a - b);
    if (String(sorted) === String(before.stops)) return;
    kinds.set(kind, { ...before, ...look, stops: sorted });
    const chosen = kind === "match" && sorted.length ? kind : picker.value;
    const option = (text, value, count) => new Option(format("%s (%s)", text, count), value, false, value === chosen);
    const marked = new Set(present().flatMap((one) => one.stops));
    picker.replaceChildren(option(gettext("All marks"), "", marked.size), ...present().map((one) => option(`${one.glyph} ${one.label}`, one.kind, one.stops.length)));
    control.hidden = marked.size === 0;
    editor.rail.setLandmarks(present());
  }

  const found = Map.groupBy(editor.steps.flatMap((step, stop) => step.dataset.marks?.split(" ").map((kind) => ({ kind, stop })) ?? []), ({ kind }) => kind);
  for (const [kind, marks] of found) set(kind, marks.map(({ stop }) => stop));

  return {
    set,
    jump,
    nextKind() {
      picker.selectedIndex = (picker.selectedIndex + 1) % picker.length;
    },
  };
}
