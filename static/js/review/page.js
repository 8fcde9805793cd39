// The review page: the labeler's answer in the editor. Unchanged it is accepted, changed it is corrected.
import { button, el, format, textOf } from "../labeling/dom.js";
import { mount } from "../labeling/editor.js";
import { keptWork, startSession } from "./session.js";

const find = (selector) => document.querySelector(selector);
const review = JSON.parse(find("#review").textContent);
const comment = find("#comment");
const kept = review.is_open ? keptWork(review.draft_key) : null;
const stepComments = { ...kept?.stepComments };
const places = new Map([...document.querySelectorAll("[data-place]")].map((place) => [place.dataset.place, place]));
const boxes = [];
let session;

const editor = mount(find(".editor"), {
  decorate,
  onChange() {
    find("#verdict").textContent = isChanged() ? gettext("Save correction") : gettext("Accept");
    session?.keep();
  },
  onSubmit: () => decide(isChanged() ? "correct" : "accept"),
  keys: review.is_open
    ? [
        { key: "i", label: gettext("Comment on this step"), run: () => commentOn(editor.step) },
        { key: "r", label: gettext("Comment on the whole trace"), run: () => comment.focus() },
        { key: "s", label: gettext("Send back"), run: () => decide("send-back") },
      ]
    : [],
});
const original = JSON.stringify(editor.get());
if (places.has("trace")) editor.stops[editor.steps.length]?.append(places.get("trace"));

function isChanged() {
  return JSON.stringify(editor.get()) !== original;
}

function decorate(step, index) {
  const controls = step.querySelector(".step-controls");
  const earlier = review.earlier_comments[index];
  if (places.has(`${index}`)) controls.before(places.get(`${index}`));
  if (earlier) controls.before(el("p", { className: "review-comment alert warn" }, el("b", {}, gettext("Reviewer:")), " ", el("bdi", {}, earlier)));
  if (!review.is_open) return;
  const ariaLabel = format(gettext("Comment on step %s, for the labeler, reviewers and leads"), index + 1);
  const value = stepComments[index] ?? "";
  const box = (boxes[index] = el("textarea", { hidden: !value, dir: "auto", maxLength: 5000, ariaLabel, placeholder: ariaLabel, value }));
  box.addEventListener("input", () => (textOf(box).trim() ? (stepComments[index] = textOf(box)) : delete stepComments[index]));
  controls.before(el("div", { className: "step-comment" }, value ? "" : button("ghost", () => commentOn(index), gettext("Comment"), "i"), box));
}

function commentOn(index) {
  const box = boxes[index] ?? comment;
  if (box.hidden) box.previousElementSibling.remove();
  box.hidden = false;
  box.focus();
}

async function decide(action) {
  const body = { revision: review.revision, comment: textOf(comment), step_comments: stepComments };
  if (action !== "accept" && isChanged()) body.annotations = editor.get();
  if (action !== "accept" && review.decision) {
    const chosen = find("#decided :checked");
    if (!chosen) {
      find("#decided input").focus();
      return editor.say(gettext("This trace already has a decision. Choose whether to keep it."));
    }
    Object.assign(body, { if_decided: chosen.value, based_on: review.decision });
  }
  const showErrors = (texts) => (texts.comment ? comment.focus() : editor.showErrors(texts));
  if (await session.submit(`${review.url}${action}/`, body, showErrors)) find("#next-review").submit();
}

function unsentWork() {
  const hasAny = isChanged() || comment.value || Object.keys(stepComments).length;
  return hasAny ? { answer: isChanged() ? editor.get() : null, comment: comment.value, stepComments } : null;
}

if (review.is_open) {
  comment.value = kept?.comment ?? "";
  if (kept?.answer) editor.set(kept.answer);
  session = startSession({ editor, draftKey: review.draft_key, holdUrl: `${review.url}hold/`, nextForm: find("#next-review"), work: unsentWork });
  find("#send-back").addEventListener("click", () => decide("send-back"));
  comment.addEventListener("keydown", ({ key, isComposing }) => ["Escape", "Enter"].includes(key) && !isComposing && editor.focus());
}
