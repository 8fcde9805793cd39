// First-error mode: one pick colours the whole trace.
import { button, choice, choicesRow, el, format, suggestionBox } from "./dom.js";

export function firstError(scheme, editor, suggestion) {
  const { steps } = editor;
  const { texts } = scheme;
  const isMain = scheme === editor.stepScheme;
  const [correctKey, errorKey] = scheme.labels.map((label) => (isMain ? label.key : null));
  // A step's index, null for "no error", or undefined while nothing is decided.
  let picked;
  let unconfirmed;
  // The steps that were found correct on the way.
  let passed = new Set();

  const shown = () => (unconfirmed === undefined ? picked : unconfirmed);

  function decide(step) {
    editor.change(() => ([picked, unconfirmed] = [step, undefined]));
    const question = editor.stops.length > steps.length && step !== undefined;
    if (question) editor.goTo(steps.length);
    else editor.focus();
  }

  function pick(step) {
    editor.goTo(step, { scroll: false });
    if (!scheme.require_confirmation) return decide(step);
    editor.change(() => (unconfirmed = step));
    confirmation.scrollIntoView({ block: "nearest" });
  }

  function cancel() {
    editor.change(() => (unconfirmed = undefined));
    editor.focus();
  }

  // Enter must not confirm a step that has scrolled away.
  function confirm() {
    if (editor.cursor !== unconfirmed) editor.goTo(unconfirmed);
    else if (editor.insistOnView()) decide(unconfirmed);
  }

  function pass(step) {
    editor.goTo(step, { scroll: false });
    const isLast = step === steps.length - 1;
    editor.change(() => {
      passed.add(step);
      unconfirmed = undefined;
      if (picked === step) picked = undefined;
      if (isLast && picked === undefined && scheme.allow_no_error) picked = null;
    });
    editor.advance();
  }

  function clear(step) {
    editor.change(() => {
      if (shown() === undefined) passed.delete(step);
      picked = unconfirmed = undefined;
    });
  }

  function accept(step) {
    if (step === suggestion.first_error) pick(step);
    else pass(step);
  }

  const isSuggested = (step) => suggestion?.steps[step] && step <= (suggestion.first_error ?? steps.length);
  const prompt = el("span", { className: "grow" });
  const confirmation = el(
    "div",
    { className: "confirmation row", role: "alert" },
    prompt,
    button("primary", () => decide(unconfirmed), gettext("Confirm"), "enter"),
    button("", cancel, gettext("Cancel"), "escape"),
  );
  // Lines of reasoning are read against each other, so more of them should fit on the screen.
  const isCompact = isMain && !suggestion && steps.every((step) => !step.querySelector(".call, .action, .result, .shot, [data-part]"));
  const rows = steps.map((step, index) => {
    const error = { value: "incorrect", display: gettext("First error"), color: scheme.error_color };
    const mark = choice(error, () => (picked === index ? decide(undefined) : pick(index)), errorKey);
    const row = choicesRow(
      index,
      !isMain && el("span", { className: "muted small" }, scheme.description || scheme.name),
      button("ghost", () => pass(index), gettext("Correct"), correctKey),
      mark,
    );
    const controls = step.querySelector(".step-controls");
    if (isSuggested(index)) {
      const text = index === suggestion.first_error ? error.display : gettext("Correct");
      controls.append(suggestionBox(text, suggestion.steps[index].reason, () => accept(index), "y"));
    }
    if (!editor.readOnly) (isCompact ? step.querySelector(".step-head") : controls).append(row);
    return { mark, asksIn: isCompact ? controls : row };
  });
  const state = el("span", { role: "status" });
  const noError = { value: "none", display: gettext("All steps correct"), color: scheme.correct_color };
  const allCorrect = choice(noError, () => decide(picked === null ? undefined : null), isMain && "a");
  editor.root.classList.toggle("hide-step-content", !scheme.show_step_content);

  const onStep = () => editor.step !== null;
  const confirming = () => unconfirmed !== undefined;
  return {
    summary: scheme.allow_no_error && !editor.readOnly ? [allCorrect, state] : [state],
    bindings: [
      { key: "enter", first: true, anywhere: true, when: confirming, run: confirm },
      { key: "escape", first: true, anywhere: true, when: confirming, run: cancel },
      { key: correctKey, first: true, label: gettext("This step is correct. Go to the next one"), when: onStep, run: () => pass(editor.step) },
      { key: errorKey, first: true, label: gettext("This step is the first error"), when: onStep, run: () => pick(editor.step) },
      { key: isMain && scheme.allow_no_error && "a", label: noError.display, anywhere: true, run: () => decide(null) },
      { key: isMain && "x", label: gettext("Clear your choice"), when: onStep, run: () => clear(editor.step) },
      { key: suggestion && "y", label: gettext("Accept the suggestion"), when: () => isSuggested(editor.cursor), run: () => accept(editor.step) },
    ],
    get: () => (picked === undefined ? null : { first_error_step: picked }),
    set({ first_error_step: step }, progress) {
      picked = step === null || steps[step] ? step : undefined;
      unconfirmed = steps[progress.unconfirmed] ? progress.unconfirmed : undefined;
      passed = new Set(Array.isArray(progress.passed) ? progress.passed.filter((index) => steps[index]) : []);
    },
    progress: () => ((picked === undefined && passed.size) || confirming() ? { passed: [...passed], unconfirmed } : null),
    resumeAt: () => shown() ?? (passed.size ? Math.min(Math.max(...passed) + 1, steps.length - 1) : undefined),
    draw() {
      rows.forEach(({ mark }, index) => (mark.ariaPressed = index === shown()));
      allCorrect.ariaPressed = shown() === null;
      if (confirming()) {
        prompt.textContent = format(gettext("Is step %s the first error?"), unconfirmed + 1);
        rows[unconfirmed].asksIn.append(confirmation);
      } else confirmation.remove();
      if (picked === undefined) state.textContent = format(gettext("%s checked, no error chosen yet"), passed.size);
      else state.textContent = picked === null ? gettext("No error") : format(gettext("First error: step %s"), picked + 1);
    },
    mark(index) {
      const first = shown();
      if (index >= steps.length) return null;
      if (first === undefined) return passed.has(index) ? { color: scheme.correct_color, glyph: "✓", filled: true, text: gettext("Checked") } : { color: scheme.unmarked_color };
      if (first === null) return { color: scheme.correct_color, glyph: "✓", text: texts.all_correct };
      if (index < first) return { color: scheme.correct_color, glyph: "✓", text: texts.correct };
      if (index === first) return { color: scheme.error_color, glyph: "✗", text: texts.first_error };
      return { color: scheme.downstream_color, glyph: "↓", text: texts.downstream };
    },
    missing() {
      if (confirming()) return [{ stop: unconfirmed, always: true, message: gettext("Confirm or cancel the first error that you chose.") }];
      const message = scheme.allow_no_error ? gettext("Choose the first error, or “All steps correct”.") : gettext("Choose the first error.");
      return picked === undefined ? [{ stop: editor.step ?? 0, required: true, message }] : [];
    },
  };
}
