// One trace on the labeling page: its editor, its drafts, and the state that the work is in.
import { toast } from "../app.js";
import { choose, showAlert } from "./alerts.js";
import { el } from "./dom.js";
import { createDrafts } from "./drafts.js";
import { mount } from "./editor.js";
import { keepPlace, placeIn } from "./local.js";
import { renamed } from "./renames.js";

// In a draft, beside the answers of the schemes.
const PROGRESS = "$progress";
const isSubmitted = ({ state }) => ["submitted", "late", "voided"].includes(state);

function showFeedback(step, { comment, change, by } = {}) {
  const said = comment && el("div", {}, el("b", {}, by ?? gettext("Reviewer:")), " ", el("bdi", {}, comment));
  if (said || change) step.querySelector(".step-body").after(el("div", { className: "review-comment alert warn" }, said, change && el("div", {}, change)));
}

function showQuestion(step, { text, answer }) {
  const line = (who, said) => el("div", {}, el("b", {}, who), " ", el("bdi", {}, said));
  const reply = answer ? line(gettext("Lead:"), answer) : el("div", {}, gettext("No answer yet."));
  step.querySelector(".step-body").after(el("div", { className: "review-comment alert info" }, line(gettext("You asked:"), text), reply));
}

// `page` has keys, actions, onChange(), onSubmit(answer) and onDraftReply(reply).
export function openWork(root, data, page) {
  const commented = Object.keys(data.feedback).map(Number);
  const asked = data.questions.filter(({ step }) => step !== null);
  const place = placeIn(data.draft_key);
  let { status } = data;
  let hasDraft = Boolean(data.draft);
  let isFailing = false;

  const drafts = data.read_only ? null : createDrafts(data, onReply);
  const editor = mount(root.querySelector(".editor"), {
    suggestion: data.suggestion,
    keys: page.keys,
    marks: { comment: [...commented, ...asked.map(({ step }) => step)] },
    decorate(step, index) {
      showFeedback(step, data.feedback[index]);
      // Each goes right below the step's text, so the newest is put there first.
      for (const question of asked.toReversed()) if (question.step === index) showQuestion(step, question);
    },
    onSubmit: page.onSubmit,
    onChange() {
      save();
      page.onChange();
    },
  });

  function draft() {
    const progress = editor.progress();
    return Object.keys(progress).length ? { ...editor.get(), [PROGRESS]: progress } : editor.get();
  }

  // The editor starts from the submitted answer, if there is one. It is null once that is out of date.
  let submitted = editor.get();
  const isChanged = () => JSON.stringify(draft()) !== JSON.stringify(submitted);

  function save(delay) {
    hasDraft = !isSubmitted(status) || isChanged();
    drafts.save(hasDraft ? draft() : null, delay);
    draw();
  }

  function onReply(reply) {
    const { json } = reply;
    isFailing = !json?.status;
    if (json?.status && isSubmitted(json.status) && !isSubmitted(status)) submitted = null;
    status = json?.status ?? status;
    if (reply.isLatest) editor.showErrors(json.errors, json.warnings, { quietly: true });
    draw();
    page.onDraftReply(reply);
  }

  function headline(hasChanges) {
    const isSaved = drafts?.isSaved ?? true;
    if (!isSaved && isFailing) return [gettext("Not saved"), "bad"];
    if (status.warning) return [status.title, "warn"];
    if (!isSaved) return [gettext("Saving…"), ""];
    if (hasChanges) return [gettext("Changes not submitted"), "warn"];
    if (isSubmitted(status)) return [status.title, "good"];
    return [hasDraft ? gettext("Draft saved") : status.title, ""];
  }

  function draw() {
    const hasChanges = isSubmitted(status) && hasDraft && isChanged();
    const [text, tone] = headline(hasChanges);
    const state = root.querySelector(".draft-state");
    state.className = `draft-state ${tone}`;
    if (state.textContent !== text) state.textContent = text;
    const unsent = hasChanges && gettext("You changed this answer after you submitted it. Submit again to replace it.");
    const discard = () => {
      editor.set(submitted);
      editor.focus();
    };
    // A trace that was skipped in another tab is still open for changes in this one.
    const isSetAside = drafts && ["skipped", "flagged"].includes(status.state);
    showAlert(
      root.querySelector("#warning"),
      [status.warning, unsent].filter(Boolean).join(" "),
      unsent && submitted && choose(gettext("Discard my changes"), discard),
      isSetAside && choose(gettext("Label it now"), page.actions["take-back"]),
      drafts && (isSetAside || ["lost", "barred"].includes(status.state)) && choose(gettext("Next trace"), page.actions.next),
    );
  }

  function goToFeedback() {
    editor.goTo(commented[0]);
    editor.showComment();
  }

  const recovered = drafts?.recover();
  const unfinished = recovered ? renamed(recovered.answer, recovered.names, data.names) : data.draft;
  if (recovered?.version < data.version) toast(gettext("The project's labels or questions have changed. Check your work before you submit it."));
  if (unfinished) editor.load(unfinished, unfinished[PROGRESS]);
  if (recovered) save(0);
  draw();
  const answered = !isSubmitted(status) && asked.findLast(({ answer }) => answer);
  if (data.opens_at_feedback && !unfinished) goToFeedback();
  else if (answered) {
    editor.goTo(answered.step);
    editor.showComment();
  } else if (place !== undefined && (unfinished || !commented.length)) editor.goTo(place, { scroll: place > 0 });
  else if (unfinished && !isSubmitted(status)) editor.resume();
  editor.options.onMove = () => keepPlace(data.draft_key, editor.cursor);

  return {
    data,
    editor,
    drafts,
    goToFeedback,
    save,
    // `forget` is for when this browser's copy is no longer wanted.
    close({ forget, submitted: wasSubmitted }) {
      drafts?.close({ forget });
      editor.destroy();
      if (wasSubmitted) keepPlace(data.draft_key);
    },
  };
}
