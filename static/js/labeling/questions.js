// Questions about the whole trace: a card each, after the last step.
import { choice, el, readersNote, setValue, suggestionBox, textOf } from "./dom.js";

const DIGITS = [..."1234567890"];

// An outcome takes the key of the step label that means the same, so the fingers learn one thing.
function outcomeOptions(options, stepScheme) {
  const names = { success: gettext("Success"), unclear: gettext("Unclear"), failure: gettext("Failure") };
  const keys = options.map(({ polarity }) => stepScheme?.labels.find((label) => label.polarity === polarity)?.key);
  const free = DIGITS.filter((digit) => !keys.includes(digit));
  return options.map((option, i) => ({ ...option, display: names[option.value], key: keys[i] ?? free.shift() }));
}

export function question(scheme, editor, suggestion) {
  const isOutcome = scheme.type === "outcome";
  const many = scheme.type === "multiselect";
  const options = isOutcome
    ? outcomeOptions(scheme.options, editor.stepScheme)
    : (scheme.options ?? []).map((option, i) => ({ ...option, key: DIGITS[i] }));
  const title = scheme.description || (isOutcome ? gettext("Did the agent complete the task?") : scheme.name);
  let chosen = [];
  let text = "";
  let required = scheme.required;

  function choose(value, toggles) {
    editor.goTo(stop, { scroll: false });
    const others = many ? chosen.filter((other) => other !== value) : [];
    editor.change(() => (chosen = toggles && chosen.includes(value) ? others : [...others, value]));
    if (!toggles) editor.advance();
  }

  const buttons = options.map((option) => Object.assign(choice(option, () => choose(option.value, true), option.key), { disabled: editor.readOnly }));
  const box = !scheme.options && el("textarea", {
    dir: "auto",
    rows: 2,
    maxLength: 20000,
    readOnly: editor.readOnly,
    placeholder: scheme.placeholder,
    ariaLabel: title,
    oninput: () => editor.change(() => (text = textOf(box)), box),
  });
  const suggested = options.find((option) => option.value === suggestion?.outcome);
  const card = el(
    "section",
    { className: "question" },
    el("h2", {}, el("bdi", {}, title), !scheme.required && el("span", { className: "muted small" }, gettext("Optional"))),
    suggested && suggestionBox(suggested.display, "", () => choose(suggested.value), "y"),
    box || el("div", { className: "choices-row", role: "group", ariaLabel: title }, ...buttons),
    box && !editor.readOnly && readersNote(),
  );
  editor.root.querySelector(".questions").append(card);
  const stop = editor.addStop(card, title, "?");
  const here = () => editor.cursor === stop;
  const isAnswered = () => chosen.length > 0 || text.trim() !== "";

  return {
    stop,
    bindings: [
      ...options.map(({ key, value }) => ({ key, first: true, when: here, run: () => choose(value, many) })),
      { key: box && "e", label: gettext("Write in the box"), when: here, run: () => box.focus() },
      { key: suggested && "y", when: here, run: () => choose(suggested.value) },
      { key: "x", when: here, run: () => editor.change(() => ([chosen, text] = [[], ""])) },
    ],
    get: () => (isAnswered() ? { [scheme.answer_key]: box ? text : many ? chosen : chosen[0] } : null),
    set({ [scheme.answer_key]: value, disputed }) {
      if (disputed) required = true;
      chosen = [value].flat().filter((item) => options.some((option) => option.value === item));
      text = box && typeof value === "string" ? value : "";
    },
    draw() {
      buttons.forEach((option, i) => (option.ariaPressed = chosen.includes(options[i].value)));
      if (box) setValue(box, text);
    },
    mark(index) {
      if (index !== stop || !isAnswered()) return null;
      const option = options.find(({ value }) => value === chosen[0]);
      return { color: option?.color ?? "var(--accent-solid)", glyph: "•", text: option && !many ? option.display : gettext("Answered") };
    },
    missing: () => (isAnswered() ? [] : [{ stop, box: box || null, required, message: gettext("This question needs an answer.") }]),
    locate: () => ({ stop, holder: card }),
  };
}
