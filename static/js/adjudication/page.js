// The adjudication page: the editor, with the labelers' answers on each card and keys to take one.
import { kbd } from "../labeling/dom.js";
import { mount } from "../labeling/editor.js";
import { startSession } from "../review/session.js";
import { take } from "./take.js";

const TAKE_KEYS = [..."qwsfgh"];
const data = JSON.parse(document.querySelector("#adjudication").textContent);
const { votes, urls, suggestion, edition } = data;
const places = new Map([...document.querySelectorAll("[data-place]")].map((place) => [place.dataset.place, place]));
const reason = document.querySelector("#reason");
const nextForm = document.querySelector("#next-dispute");
let session;

const editor = mount(document.querySelector(".editor"), {
  suggestion,
  decorate: (card, index) => places.has(`${index}`) && card.querySelector(".step-controls").before(places.get(`${index}`)),
  onChange: () => session?.keep(),
  onSubmit: (answer) => save(urls.adjudication, answer, () => (data.back ? location.assign(data.back) : nextForm.submit())),
  keys: [
    { key: "]", label: gettext("Next disagreement"), anywhere: true, run: () => jump(1) },
    { key: "[", label: gettext("Previous disagreement"), anywhere: true, run: () => jump(-1) },
    ...votes.slice(0, TAKE_KEYS.length).map((_, voter) => ({
      key: TAKE_KEYS[voter],
      label: interpolate(gettext("Take answer %s here"), [voter + 1]),
      run: () => takeFrom(voter),
    })),
    { key: "r", label: gettext("Write the reason"), anywhere: true, run: () => reason.focus() },
  ],
});

// The questions and the final answer are compared in one place, on the first card after the steps.
const afterSteps = editor.steps.length;
if (places.has("trace")) editor.stops[afterSteps]?.append(places.get("trace"));
const disputed = [...places]
  .filter(([, place]) => place.classList.contains("differs"))
  .map(([name]) => (name === "trace" ? afterSteps : Number(name)));
editor.setMarks("disagreement", disputed);

function jump(direction) {
  const ahead = direction > 0 ? disputed.find((stop) => stop > editor.cursor) : disputed.findLast((stop) => stop < editor.cursor);
  if (disputed.length) editor.goTo(ahead ?? disputed.at(direction > 0 ? 0 : -1));
  else editor.say(gettext("The answers do not differ anywhere."));
}

function takeFrom(voter) {
  editor.set(take(editor.schemes, editor.get(), votes[voter], editor.step));
  // Taking a first error settles every step at once.
  const from = editor.schemes.every(({ mode }) => mode !== "per_step") && editor.stepScheme ? afterSteps - 1 : 0;
  const next = disputed.find((stop) => stop > Math.max(editor.cursor, from));
  if (next !== undefined) editor.goTo(next);
}

async function save(url, annotations, then) {
  const body = { annotations, reason: reason.value, suggestion_shown: Boolean(suggestion), based_on: edition };
  if (await session.submit(url, body)) then();
}

for (const button of document.querySelectorAll("[data-take]")) {
  const voter = Number(button.dataset.take);
  if (TAKE_KEYS[voter]) button.append(kbd(TAKE_KEYS[voter]));
  button.addEventListener("click", () => {
    editor.goTo(editor.stops.indexOf(button.closest(".step, .stop")), { scroll: false });
    editor.set(take(editor.schemes, editor.get(), votes[voter], editor.step));
  });
}
reason.addEventListener("keydown", ({ key, isComposing }) => {
  if (key === "Escape") editor.focus();
  if (key === "Enter" && !isComposing) editor.submit();
});
document.querySelector("#as-reference")?.addEventListener("click", () => save(urls.reference, editor.get(), () => location.assign(urls.trace)));

if (disputed[0]) editor.goTo(disputed[0]);
const texts = { get: () => ({ reason: reason.value }), set: (kept) => (reason.value = kept.reason) };
session = startSession({ editor, data, texts, holdUrl: urls.hearing, releases: true, nextForm });
