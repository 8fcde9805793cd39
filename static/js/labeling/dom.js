// Elements are built from text and properties only, so that nobody's text can become markup.

export function el(tag, properties = {}, ...children) {
  const { color, ...rest } = properties;
  const element = Object.assign(document.createElement(tag), rest);
  if (color) {
    element.dataset.color = color;
    element.style.setProperty("--color", color);
  }
  element.append(...children.filter(Boolean));
  return element;
}

const KEY_NAMES = { enter: "Enter", escape: "Esc", arrowup: "↑", arrowdown: "↓", arrowleft: "←", arrowright: "→" };

export function kbd(key) {
  return key && el("kbd", { ariaHidden: "true" }, KEY_NAMES[key] ?? key);
}

export function button(className, onclick, text, key) {
  return el("button", { type: "button", className: `btn small ${className}`, onclick }, el("bdi", {}, text), kbd(key));
}

export function choice(option, onclick, key) {
  const made = button("choice", onclick, option.display, key);
  made.value = option.value;
  if (option.tooltip) made.title = option.tooltip;
  if (option.color) made.style.setProperty("--color", option.color);
  return made;
}

// Assigning a box the value that it has would move the caret and break an input method's word.
export function setValue(box, text) {
  if (textOf(box) !== text) box.value = text;
}

export function textOf(box) {
  return box.value.toWellFormed();
}

export function format(text, ...values) {
  return interpolate(text, values);
}

// Under each box whose text becomes part of the answer.
export function readersNote() {
  return el("p", { className: "readers" }, gettext("This text is part of your answer. Reviewers, leads and the client can read it, and it is exported."));
}

// The buttons follow the view, so they say which step they belong to.
export function choicesRow(index, ...children) {
  const name = format(gettext("Step %s"), index + 1);
  return el("div", { className: "choices-row", role: "group", ariaLabel: name }, el("span", { className: "row-step", ariaHidden: "true" }, name), ...children);
}

export function suggestionBox(text, reason, accept, key) {
  return el(
    "div",
    { className: "suggestion" },
    el("b", {}, format(gettext("Suggested: %s"), text)),
    el("span", { className: "grow", dir: "auto" }, reason),
    accept && button("ghost", accept, gettext("Accept"), key),
  );
}
