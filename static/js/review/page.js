// The review page: the labeler's answer in the editor. Unchanged it is accepted, changed it is corrected.
import { csrfToken } from "../app.js";
import { hasSeconds, takeSeconds } from "../labeling/activity.js";
import { button, el, format, textOf } from "../labeling/dom.js";
import { mount } from "../labeling/editor.js";

const RENEW_MS = 30_000;
const review = JSON.parse(document.querySelector("#review").textContent);
const comment = document.querySelector("#comment");
const boxes = [];
let sending = false;

const editor = mount(document.querySelector(".editor"), {
  decorate,
  onChange: () => (document.querySelector("#verdict").textContent = isChanged() ? gettext("Save correction") : gettext("Accept")),
  onSubmit: (annotations) => (isChanged() ? decide("correct", { annotations }) : decide("accept")),
  keys: review.is_open
    ? [
        { key: "i", label: gettext("Comment on this step"), run: () => commentOn(editor.step) },
        { key: "r", label: gettext("Comment on the whole trace"), run: () => comment.focus() },
        { key: "s", label: gettext("Send back"), run: () => decide("send-back") },
      ]
    : [],
});
const original = JSON.stringify(editor.get());

function isChanged() {
  return JSON.stringify(editor.get()) !== original;
}

function decorate(step, index) {
  const controls = step.querySelector(".step-controls");
  const earlier = review.earlier_comments[index];
  if (earlier) controls.before(el("p", { className: "review-comment alert warn" }, el("b", {}, gettext("Reviewer:")), " ", el("bdi", {}, earlier)));
  if (!review.is_open) return;
  const ariaLabel = format(gettext("Comment on step %s"), index + 1);
  boxes[index] = el("textarea", { hidden: true, dir: "auto", maxLength: 5000, ariaLabel, placeholder: ariaLabel });
  controls.before(el("div", { className: "step-comment" }, button("ghost", () => commentOn(index), gettext("Comment"), "i"), boxes[index]));
}

function commentOn(index) {
  const box = boxes[index] ?? comment;
  if (box.hidden) box.previousElementSibling.remove();
  box.hidden = false;
  box.focus();
}

function stepComments() {
  return Object.fromEntries(boxes.map((box, index) => [index, textOf(box)]).filter(([, text]) => text.trim()));
}

function send(method, action, body = {}) {
  return fetch(`${review.url}${action}/`, {
    method,
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    body: JSON.stringify({ ...body, active_seconds: takeSeconds() }),
  });
}

async function decide(action, body = {}) {
  if (sending) return;
  sending = true;
  try {
    const response = await send("POST", action, { ...body, revision: review.revision, comment: textOf(comment), step_comments: stepComments() });
    if (response.ok) return document.querySelector("#next-review").submit();
    const { detail, errors = {} } = await response.json();
    const texts = Object.fromEntries(Object.entries(errors).map(([path, lines]) => [path, lines.join(" ")]));
    if (texts.comment) comment.focus();
    else editor.showErrors(texts);
    editor.say(response.status === 401 ? gettext("You are signed out. Sign in in another tab, then decide again.") : (Object.values(texts)[0] ?? detail));
  } catch {
    editor.say(gettext("Not saved: the server cannot be reached. Your review is still here; try again."));
  }
  sending = false;
}

async function hold() {
  const response = await send("PUT", "hold").catch(() => null);
  const notice = document.querySelector("#held");
  notice.hidden = response?.status !== 409 || sending;
  if (!notice.hidden) notice.textContent = (await response.json()).detail;
}

if (review.is_open) {
  document.querySelector("#send-back").addEventListener("click", () => decide("send-back"));
  comment.addEventListener("keydown", ({ key, isComposing }) => ["Escape", "Enter"].includes(key) && !isComposing && editor.focus());
  window.addEventListener("beforeunload", (event) => {
    if (!sending && (isChanged() || comment.value || Object.keys(stepComments()).length)) event.preventDefault();
  });
  setInterval(() => hasSeconds() && hold(), RENEW_MS);
  hold();
}
