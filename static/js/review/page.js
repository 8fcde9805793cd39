// The review page: the labeler's answer in the editor. Unchanged it is accepted, changed it is corrected.
import { button, el, format, textOf } from "../labeling/dom.js";
import { mount } from "../labeling/editor.js";
import { startSession } from "./session.js";

const find = (selector) => document.querySelector(selector);
const review = JSON.parse(find("#review").textContent);
const comment = find("#comment");
let stepComments = {};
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
        { key: "r", label: gettext("Comment on the whole trace"), anywhere: true, run: () => comment.focus() },
        { key: "s", label: gettext("Send back"), anywhere: true, run: () => decide("send-back") },
      ]
    : [],
});
const original = JSON.stringify(editor.get());
if (places.has("trace")) editor.stops[editor.steps.length]?.append(places.get("trace"));
editor.setMarks("disagreement", [...places.keys()].map((name) => (name === "trace" ? editor.steps.length : Number(name))));
markComments();

function markComments() {
  editor.setMarks("comment", Object.keys({ ...review.earlier_comments, ...stepComments }).map(Number));
}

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
  const box = (boxes[index] = el("textarea", { hidden: true, dir: "auto", maxLength: 5000, ariaLabel, placeholder: ariaLabel }));
  box.addEventListener("input", () => {
    if (textOf(box).trim()) stepComments[index] = textOf(box);
    else delete stepComments[index];
    markComments();
  });
  controls.before(el("div", { className: "step-comment" }, button("ghost", () => commentOn(index), gettext("Comment"), "i"), box));
}

function openBox(box, isOpen) {
  box.hidden = !isOpen;
  box.previousElementSibling.hidden = isOpen;
}

function commentOn(index) {
  if (boxes[index]) openBox(boxes[index], true);
  (boxes[index] ?? comment).focus();
}

async function decide(action) {
  const body = { revision: review.revision, comment: textOf(comment), step_comments: stepComments };
  if (action !== "accept" && isChanged()) Object.assign(body, { annotations: editor.get(), scheme_version: review.scheme_version });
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

const texts = {
  get: () => ({ comment: comment.value, stepComments }),
  set(kept) {
    comment.value = kept.comment;
    stepComments = { ...kept.stepComments };
    boxes.forEach((box, index) => {
      box.value = stepComments[index] ?? "";
      openBox(box, index in stepComments);
    });
    markComments();
  },
};

if (review.is_open) {
  session = startSession({ editor, data: review, texts, holdUrl: `${review.url}hold/`, nextForm: find("#next-review") });
  find("#send-back").addEventListener("click", () => decide("send-back"));
  comment.addEventListener("keydown", ({ key, isComposing }) => ["Escape", "Enter"].includes(key) && !isComposing && editor.focus());
}
