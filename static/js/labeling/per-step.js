// Per-step mode: a label, an error category and a note for each step.
import { button, choice, choicesRow, el, format, readersNote, setValue, suggestionBox, textOf } from "./dom.js";
import { propagate } from "./propagation.js";

const GLYPHS = { 1: "✓", 0: "○", "-1": "✗" };
const DIGITS = [..."1234567890"];

export function perStep(scheme, editor, suggestion) {
  const { steps } = editor;
  const isMain = scheme === editor.stepScheme;
  const labels = new Map(scheme.labels.map((label) => [label.value, label]));
  // What the person decided, and the same with the steps that follow from an error filled in.
  let own = [];
  let details = [];
  // Steps that the given answer left without a label. They are filled only by the person's own change.
  let gaps = new Set();
  let pickingFor = null;
  // Where the votes of a dispute differ, only the reviewer's own choice will do.
  let disputed = new Set();

  const isError = (label) => scheme.error_propagation && labels.get(label).polarity < 0;
  const filledIn = (staysOpen) => propagate(own.map(({ label }) => label), isError, staysOpen);

  function fillIn() {
    details = filledIn((index) => gaps.has(index) || disputed.has(index)).map((filled, index) => ({ ...own[index], ...filled }));
  }

  const takesCategory = (index) => scheme.categories.length > 0 && labels.get(own[index].label)?.takes_category;

  function update(index, changes, typingIn) {
    editor.change(() => {
      Object.assign(own[index], changes);
      if (!takesCategory(index)) own[index].error_category = undefined;
      if ("label" in changes) for (let at = index; at === index || (own[at] && !own[at].label); at++) gaps.delete(at);
      pickingFor = null;
      fillIn();
    }, typingIn);
  }

  function rate(index, label) {
    editor.goTo(index, { scroll: false });
    update(index, { label });
  }

  function rateAndGo(label) {
    rate(editor.step, label);
    editor.advance();
  }

  // The label key has already moved on, so the category usually belongs to an earlier step.
  const latestError = () => own.findLastIndex((_, i) => i <= editor.cursor && takesCategory(i));

  // The step's own list has usually scrolled away, so the bar says that a category can be given.
  function offerCategory() {
    const index = latestError();
    categoryOffer.hidden = index < 0 || index < editor.cursor - 1 || !isMain || editor.readOnly || pickingFor === index || Boolean(own[index].error_category);
    if (!categoryOffer.hidden) categoryOffer.firstChild.textContent = format(gettext("Category for step %s"), index + 1);
  }

  function startPicking() {
    const index = latestError();
    if (index < 0) return editor.say(gettext("Label a step as an error first. Then you can give it a category."));
    pickingFor = index;
    editor.draw();
    editor.goTo(index);
    rows[index].categories.firstChild.focus({ preventScroll: true });
  }

  function categorize(index, category) {
    const byKey = pickingFor === index;
    update(index, { error_category: own[index].error_category === category ? undefined : category });
    if (byKey) editor.advance();
  }

  function stopPicking() {
    pickingFor = null;
    editor.draw();
    editor.focus();
  }

  function categoriesOf(index) {
    const chip = (value, i) => choice({ value, display: value }, () => categorize(index, value), DIGITS[i]);
    const group = el("div", { className: "categories", role: "group", ariaLabel: gettext("Error category") }, ...scheme.categories.map(chip));
    rows[index].row.after(group);
    return group;
  }

  function noteOf(index) {
    const box = el("textarea", {
      className: "note",
      dir: "auto",
      rows: 1,
      maxLength: 20000,
      readOnly: editor.readOnly,
      placeholder: gettext("Your note. Press Esc when you are done."),
      ariaLabel: format(gettext("Note on step %s"), index + 1),
      oninput: () => update(index, { notes: textOf(box) }, box),
    });
    rows[index].holder.append(el("div", {}, box, !editor.readOnly && readersNote()));
    return box;
  }

  function openNote(index) {
    (rows[index].note ??= noteOf(index)).focus();
  }

  const rows = steps.map((step, index) => {
    // A click leaves the page where it is: the pointer is about to need this spot again.
    const toggle = (value) => rate(index, own[index].label === value ? undefined : value);
    const choices = scheme.labels.map((label) => choice(label, () => toggle(label.value), isMain && label.key));
    const row = choicesRow(
      index,
      !isMain && el("span", { className: "muted small" }, scheme.description || scheme.name),
      ...choices,
      scheme.allow_notes && button("ghost push", () => openNote(index), gettext("Note"), isMain && "m"),
    );
    const said = suggestion?.steps[index];
    const hint = said && suggestionBox(labels.get(said.label).display, said.reason, () => rate(index, said.label), "y");
    const holder = el("div", { className: "rating" }, hint, row);
    step.querySelector(".step-controls").append(holder);
    return { holder, row, choices };
  });

  function drawRow(row, index) {
    const state = JSON.stringify([own[index], pickingFor === index]);
    if (row.drawn === state) return;
    row.drawn = state;
    const { label, error_category: category, notes = "" } = own[index];
    for (const option of row.choices) option.ariaPressed = option.value === label;
    if (takesCategory(index)) row.categories ??= categoriesOf(index);
    if (row.categories) {
      row.categories.hidden = !takesCategory(index);
      row.categories.classList.toggle("picking", pickingFor === index);
      for (const chip of row.categories.children) chip.ariaPressed = chip.value === category;
    }
    if (notes) row.note ??= noteOf(index);
    if (row.note) setValue(row.note, notes);
  }

  const progress = el("span", { className: "num" });
  const score = el("span", { className: "running-score num" });
  const categoryOffer = button("", startPicking, "", "c");
  const onStep = () => editor.step !== null;
  const picking = () => pickingFor === editor.cursor;
  const bindings = [
    ...scheme.categories.map((category, i) => ({ key: DIGITS[i], first: true, when: picking, run: () => categorize(pickingFor, category) })),
    { key: "escape", first: true, anywhere: true, when: picking, run: stopPicking },
    ...scheme.labels.map(({ key, display, value }) => ({ key, first: true, label: display, when: onStep, run: () => rateAndGo(value) })),
    { key: suggestion && "y", label: gettext("Accept the suggestion"), when: () => suggestion.steps[editor.cursor], run: () => rateAndGo(suggestion.steps[editor.step].label) },
    { key: scheme.categories.length > 0 && "c", label: gettext("Give the latest error a category, then press its number"), anywhere: true, run: startPicking },
    { key: scheme.allow_notes && "m", label: gettext("Write a note"), when: onStep, run: () => openNote(editor.step) },
    { key: "x", label: gettext("Clear the step's label"), when: onStep, run: () => rate(editor.step, undefined) },
  ];

  return {
    summary: [progress, ...(scheme.show_running_score ? [score] : []), categoryOffer],
    moved: offerCategory,
    bindings: isMain ? bindings : [],
    get() {
      const said = details.map((detail, index) => [index, Object.entries(detail).filter(([, value]) => value || value === 0)]);
      return { step_details: Object.fromEntries(said.filter(([, entries]) => entries.length).map(([index, entries]) => [index, Object.fromEntries(entries)])) };
    },
    set({ step_details: given = {}, disputed_steps: disputedSteps }) {
      if (disputedSteps) disputed = new Set(disputedSteps);
      own = steps.map((_, index) => {
        const { label, error_category: category, notes, caused_by: cause } = given[index] ?? {};
        const isOwn = labels.has(label) && !(scheme.error_propagation && Number.isInteger(cause));
        return {
          label: isOwn ? label : undefined,
          error_category: isOwn && labels.get(label).takes_category && scheme.categories.includes(category) ? category : undefined,
          notes: scheme.allow_notes || editor.readOnly ? (notes ?? undefined) : undefined,
        };
      });
      gaps = new Set([...steps.keys()].filter((index) => !labels.has(given[index]?.label)));
      fillIn();
    },
    draw() {
      rows.forEach(drawRow);
      offerCategory();
      if (isMain) editor.setMarks("note", [...own.keys()].filter((index) => own[index].notes));
      const rated = details.filter((detail) => detail.label);
      const sum = rated.reduce((total, detail) => total + labels.get(detail.label).score, 0);
      progress.textContent = format(gettext("%s of %s labeled"), rated.length, steps.length);
      score.textContent = format(gettext("Score %s"), Number(sum.toFixed(6)));
    },
    mark(index) {
      const label = labels.get(details[index]?.label);
      if (!label) return null;
      const cause = details[index].caused_by;
      if (cause === undefined) return { color: label.color, glyph: GLYPHS[label.polarity], text: label.display };
      return { color: label.color, glyph: "↓", filled: true, text: format(gettext("%s: follows from step %s"), label.display, cause + 1) };
    },
    missing() {
      // The server would fill a gap after an error, and store what the page never showed.
      const stored = filledIn();
      const gap = (stop) => ({ stop, required: scheme.require_all_steps || disputed.has(stop) || Boolean(stored[stop].label), message: format(gettext("Step %s has no label yet."), stop + 1) });
      return details.flatMap(({ label }, stop) => (label ? [] : [gap(stop)]));
    },
    locate: ([, index]) => rows[index] && { stop: Number(index), holder: rows[index].holder },
  };
}
