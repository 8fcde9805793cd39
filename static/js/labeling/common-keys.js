// The keys that every mode has, put in order with those of the schemes and of the page.
import { toast } from "../app.js";
import { clearSearch, focusSearch, toggleFolds, togglePanel, toggleRaw, zoom } from "../trace/index.js";

const PANEL_KEYS = { system: "p", tools: "t", truth: "v", files: "l", details: "d" };
// Outlives the trace: whoever reads every result does so all day.
export const reading = { keepsOpen: false };

function toggleKeepOpen(step) {
  reading.keepsOpen = !reading.keepsOpen;
  toggleFolds(step, reading.keepsOpen);
  toast(reading.keepsOpen ? gettext("Long output now opens as you reach each step.") : gettext("Long output now stays folded."));
}

// Where the task has scrolled away it opens in a panel, so that the reader keeps their place.
function readTask(root) {
  const task = root.querySelector(".trace-task");
  const hasScrolledAway = getComputedStyle(task).position !== "fixed" && task.getBoundingClientRect().top < root.querySelector(".trace-bar").getBoundingClientRect().bottom - 8;
  if (hasScrolledAway && togglePanel("task", root)) return;
  toggleFolds(task, true);
  task.focus();
}

// Of two bindings on one key the earlier wins, so a project's own keys come first.
export function bindingsOf(editor) {
  const { root, shortcuts, options, landmarks } = editor;
  const has = (selector) => root.querySelector(selector);
  const current = () => editor.stops[editor.cursor] ?? root;
  const noDialogBut = (selector) => () => !document.querySelector(`dialog[open]:not(${selector})`);
  const own = editor.readOnly ? [] : editor.parts.flatMap((part) => part.bindings ?? []);
  const panels = Object.entries(PANEL_KEYS).map(([name, key]) => {
    const label = has(`[data-panel="${name}"]`)?.ariaLabel;
    return label && { key, label, when: noDialogBut("[data-panel]"), inDialog: true, run: () => togglePanel(name, root) };
  });
  const inGroup = (group, anywhere, bindings) => bindings.filter(Boolean).map((binding) => ({ group, anywhere, ...binding }));
  const [labeling, moving, viewing] = [gettext("Your work"), gettext("Moving"), gettext("Reading")];
  return [
    ...inGroup(labeling, false, own.filter((binding) => binding.first)),
    ...inGroup(moving, true, [
      { key: shortcuts.next_step, label: gettext("Next step"), repeats: true, run: () => editor.advance() },
      { key: shortcuts.prev_step, label: gettext("Previous step"), repeats: true, run: () => editor.goTo(editor.cursor - 1) },
    ]),
    ...inGroup(labeling, false, [...(options.keys ?? []), ...own.filter((binding) => !binding.first)]),
    ...inGroup(labeling, true, [
      !editor.readOnly && { key: "u", label: gettext("Undo the last change"), run: () => editor.undo() },
      options.onSubmit && { key: "enter", label: gettext("Submit"), run: () => editor.submit() },
    ]),
    ...inGroup(moving, true, [
      !editor.readOnly && { key: "n", label: gettext("Next step or question without an answer"), run: () => editor.nextUnlabeled() },
      { key: ".", label: gettext("Next mark, such as a failed call or a comment"), run: () => landmarks.jump(1) },
      { key: ",", label: gettext("Previous mark"), run: () => landmarks.jump(-1) },
      { key: ";", label: gettext("Choose the kind of mark to jump to"), run: landmarks.nextKind },
      { key: "/", label: gettext("Search this trace"), run: () => focusSearch(root) },
    ]),
    ...inGroup(viewing, true, [
      { key: "o", label: gettext("Open or fold the step's long output"), anywhere: false, run: () => toggleFolds(current()) },
      { key: "w", label: gettext("Always open long output (on or off)"), run: () => toggleKeepOpen(current()) },
      has("[data-raw-button]") && { key: "b", label: gettext("Raw text, without formatting"), inDialog: true, when: noDialogBut(".trace-panel"), run: () => toggleRaw(has(".trace")) },
      has(".trace-task") && { key: "i", label: gettext("Read the task"), run: () => readTask(root) },
      { key: "escape", when: () => document.activeElement.matches(".trace-task, .guidelines"), run: () => editor.focus() },
      { key: "escape", when: () => has(".trace-search input").value, run: () => clearSearch(root) },
      has(".shot-frame, .filmstrip") && { key: "z", label: gettext("Zoom the screenshot"), anywhere: false, inDialog: true, when: noDialogBut(".trace-zoom"), run: () => zoom(current()) },
      ...panels,
      { key: "?", label: gettext("This list"), inDialog: true, run: () => editor.toggleHelp() },
    ]),
  ].filter(({ key }) => key && (shortcuts.enabled || ["enter", "escape"].includes(key)));
}
