// Edit mode: each editable text beside a box, with a live diff.
import { button, el, format, kbd, readersNote, setValue, textOf } from "./dom.js";

const ROOM_ABOVE = 130;
const ROOM_BELOW = 280;
// Comparing longer texts waits for a pause in the typing.
const LONG_TEXT = 5000;
const PAUSE_MS = 300;
const withNewlines = (text) => text.replace(/\r\n?/g, "\n");

export function edits(scheme, editor) {
  const titles = { action: gettext("Action"), thought: gettext("Reasoning"), observation: gettext("Result") };
  const differ = scheme.show_diff || scheme.show_edit_distance ? import("./diff.js") : null;
  const isEdited = (field) => field.text !== field.original;

  function placeFinal(element) {
    const card = editor.root.querySelector(".trace-final:not(.stop)") ?? editor.root.querySelector(".questions").appendChild(el("section", { className: "trace-final" }));
    card.append(element);
    return editor.addStop(card, gettext("Final answer"), "∎");
  }

  // The diff and the check appear under the box, where the bar would hide them.
  function makeRoom({ box }) {
    const { top, bottom } = box.getBoundingClientRect();
    const lacking = bottom + ROOM_BELOW - innerHeight;
    if (lacking > 0 && top > ROOM_ABOVE) scrollBy(0, Math.min(lacking, top - ROOM_ABOVE));
  }

  function createField(target) {
    const { step_index: index } = target;
    const title = index === null ? gettext("Final answer") : Object.hasOwn(titles, target.field) ? titles[target.field] : target.field;
    const name = index === null ? title : format(gettext("%s of step %s"), title, index + 1);
    const field = { target, original: withNewlines(target.text) };
    const { readOnly } = editor;
    field.box = el("textarea", {
      dir: "auto",
      readOnly,
      spellcheck: !target.syntax && !target.has_results,
      rows: Math.min(field.original.split("\n").length + 1, 12),
      ariaLabel: name,
      oninput: () => editor.change(() => (field.text = textOf(field.box)), field.box),
      onkeydown: () => makeRoom(field),
    });
    field.reasonBox = el("input", {
      dir: "auto",
      readOnly,
      maxLength: 20000,
      placeholder: scheme.require_reason_on_edit ? gettext("Why did you change it? (required)") : gettext("Why did you change it? (optional)"),
      ariaLabel: format(gettext("Reason for editing: %s"), name),
      oninput: () => editor.change(() => (field.reason = textOf(field.reasonBox)), field.reasonBox),
    });
    field.counts = el("span", { className: "edit-counts muted small" });
    field.diff = el("div", { className: "edit-diff", dir: "auto", hidden: !scheme.show_diff });
    const reset = () => {
      editor.change(() => Object.assign(field, { text: field.original, reason: "" }));
      editor.focus();
    };
    const stale = target.has_results && el("p", { className: "muted small" }, gettext("Your edited call is not run. The results and later steps belong to the original call."));
    field.problems = el("div", { className: "edit-problems" });
    field.more = el(
      "div",
      { className: "edit-more" },
      field.problems,
      field.diff,
      el("div", { className: "row" }, el("span", { className: "badge info" }, gettext("Edited")), field.counts, field.reasonBox, scheme.allow_reset && !readOnly && button("", reset, gettext("Reset"))),
      !readOnly && readersNote(),
      stale,
    );
    const original = el("div", { className: "edit-original", dir: "auto" }, field.original.replaceAll("\0", "␀"));
    field.holder = el(
      "div",
      { className: target.syntax || target.has_results ? "edit code-like" : "edit" },
      el("div", { className: "edit-pair" }, el("b", {}, format(gettext("%s: original"), title)), el("b", {}, gettext("Corrected"), " ", !readOnly && kbd("e")), original, field.box),
      field.more,
    );
    if (index !== null) editor.steps[index].querySelector(".step-controls").before(field.holder);
    field.stop = index ?? placeFinal(field.holder);
    return field;
  }

  async function drawDiff(field) {
    const { diffNodes, distances } = await differ;
    if (scheme.show_diff) field.diff.replaceChildren(...diffNodes(field.original, field.text));
    if (!scheme.show_edit_distance) return;
    const { words, chars } = distances(field.original, field.text);
    field.counts.textContent = [
      format(ngettext("%s word", "%s words", words), words),
      format(ngettext("%s character", "%s characters", chars), chars),
    ].join(", ");
  }

  const fields = editor.targets[scheme.name].map(createField);
  const byStop = Map.groupBy(fields, (field) => field.stop);
  const total = el("span");

  return {
    summary: [total],
    bindings: [{ key: "e", label: gettext("Edit the step"), when: () => byStop.has(editor.cursor), run: () => byStop.get(editor.cursor)[0].box.focus() }],
    get: () => ({
      edits: fields.filter(isEdited).map(({ target, text, reason }) => ({ step_index: target.step_index, field: target.field, edited_text: text, reason })),
    }),
    set({ edits: given = [] }) {
      const placeOf = ({ step_index: index, field: name }) => `${index} ${name}`;
      const byPlace = new Map(given.map((edit) => [placeOf(edit), edit]));
      for (const field of fields) {
        const edit = byPlace.get(placeOf(field.target));
        field.text = edit ? withNewlines(edit.edited_text) : field.original;
        field.reason = edit?.reason ?? "";
      }
    },
    draw() {
      for (const field of fields) {
        setValue(field.reasonBox, field.reason);
        if (field.drawn === field.text) continue;
        field.drawn = field.text;
        setValue(field.box, field.text);
        field.holder.classList.toggle("edited", isEdited(field));
        field.more.hidden = !isEdited(field);
        clearTimeout(field.timer);
        if (differ && isEdited(field)) field.timer = setTimeout(drawDiff, field.text.length > LONG_TEXT ? PAUSE_MS : 0, field);
      }
      const count = fields.filter(isEdited).length;
      total.textContent = count ? format(ngettext("%s edit", "%s edits", count), count) : gettext("No edits");
    },
    resumeAt: () => (editor.stepScheme ? undefined : fields.findLast(isEdited)?.stop),
    mark: (index) => byStop.get(index)?.some(isEdited) && { color: "var(--accent-solid)", glyph: "✎", text: gettext("Edited") },
    missing: () =>
      fields
        .filter((field) => scheme.require_reason_on_edit && isEdited(field) && !field.reason.trim())
        .map(({ stop, reasonBox }) => ({ stop, box: reasonBox, required: true, message: gettext("Give a reason for this edit.") })),
    locate([, number]) {
      const field = fields.filter(isEdited)[number];
      return field && { stop: field.stop, holder: field.problems, box: field.box };
    },
  };
}
