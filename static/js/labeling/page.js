// The labeling page: the requests that bring the next trace, and what to do when one fails.
import { applyStyleHooks } from "../app.js";
import { setUp } from "../trace/index.js";
import { choose, explain, explainConflict, showAlert, signInLink } from "./alerts.js";
import { get, post, UNKNOWN } from "./requests.js";
import { guidelinesShown, showSide, toggleGuidelines } from "./side.js";
import { openWork } from "./work.js";

// In edit mode no answer is required, so a bouncing Enter key would submit a trace unseen.
const BOUNCE_MS = 400;
const RETRY_MS = 4000;
const RESERVED_MS = 30_000;
const WAITING_MS = 4_000;
const workspace = document.getElementById("workspace");
const find = (selector) => workspace.querySelector(selector);
const showFailure = (...content) => showAlert(find("#failure"), ...content);
let work;
// Set while a submit, skip or flag has had no reply. Sending it again is safe, and settles the matter.
let retry = null;
// The last request to leave failed. A saved draft must not make it look as if it had gone through.
let refused = null;

function showConflict(conflict) {
  const { data, drafts } = work;
  drafts.hold();
  const theirs = () => leave(() => get(data.url), { forget: true });
  const mine = async () => {
    drafts.overwrite(conflict.edition);
    work.save();
    await drafts.flush();
    if (drafts.isSaved) leave(() => get(data.url));
  };
  const choices = [choose(gettext("Use the other tab's version"), theirs), choose(gettext("Keep mine"), mine)];
  // Anew each time, since the same words may stand for a later edition.
  showFailure("");
  showFailure(explainConflict(conflict), ...choices);
}

function showProblem(reply, headline) {
  if (reply.json?.conflict) return showConflict(reply.json.conflict);
  const onward = reply.status === 404 && work && choose(gettext("Next trace"), () => leave(() => get(workspace.dataset.next), { forget: true }));
  showFailure([headline, explain(reply)].filter(Boolean).join(" "), signInLink(reply, workspace.dataset.signIn), onward);
}

// The trace was opened elsewhere under a newer configuration. The work here comes back under the new names.
const reopen = () => leave(() => get(work.data.url));

function onDraftReply(reply) {
  if (reply.json?.outdated) reopen();
  else if (!reply.json?.status) showProblem(reply, refused?.headline);
  else if (!refused?.headline) showFailure("");
  else if (!refused.reply.refusal) showFailure(`${refused.headline} ${gettext("Your draft is saved. Please try again.")}`);
}

function stopRetrying() {
  clearTimeout(retry?.timer);
  retry = null;
}

function show({ text, headers }) {
  const elsewhere = headers.get("HX-Redirect");
  if (elsewhere) return location.assign(elsewhere);
  history.replaceState(null, "", headers.get("HX-Replace-Url"));
  workspace.innerHTML = text;
  applyStyleHooks(workspace);
  setUp(workspace);
  start({ followsAnother: true });
}

// Asks for another trace. Until it has come, this one stays as it is. `headline` says what did not
// happen if it fails, and `forget` that the unsaved work here is no longer wanted if it succeeds.
async function leave(request, options = {}) {
  if (workspace.inert) return;
  const { headline, forget = false } = options;
  stopRetrying();
  workspace.inert = true;
  if (!forget) await work?.drafts?.flush();
  await work?.drafts?.hold();
  const reply = await request();
  if (reply.status === 200) {
    work?.close(options);
    return show(reply);
  }
  workspace.inert = false;
  work?.editor.focus();
  if (headline && UNKNOWN.includes(reply.status)) {
    retry = { now: () => leave(request, options), timer: setTimeout(() => retry.now(), RETRY_MS) };
    return showFailure(gettext("The server has not answered, so it is not known yet whether this arrived. Your work is kept in this browser. Trying again…"));
  }
  if (reply.json?.outdated) return reopen();
  work?.drafts?.resume();
  refused = reply.json ? null : { headline, reply };
  if (!reply.json?.errors) return showProblem(reply, headline);
  showFailure("");
  work.editor.showErrors(reply.json.errors);
}

function act(action, fields, options) {
  const { data, drafts } = work;
  return leave(() => post(`${data.url}${action}/`, { ...fields, ...drafts?.seen }, data.most_bytes), options);
}

const askForm = document.querySelector("#ask form");

function openQuestion() {
  const { step } = work.editor;
  const here = step === null ? [] : [new Option(interpolate(gettext("Step %s"), [step + 1]), step)];
  askForm.step.replaceChildren(...here, new Option(gettext("The whole trace"), ""));
  askForm.parentElement.showModal();
}

const actions = {
  ask: openQuestion,
  question: (button) => work.editor.goTo(Number(button.dataset.step)),
  skip: () => document.getElementById("skip").showModal(),
  flag: () => document.getElementById("flag").showModal(),
  guidelines: toggleGuidelines,
  feedback: () => work.goToFeedback(),
  next: () => leave(() => get(workspace.dataset.next)),
  back: () => leave(() => get(`${find("[data-recent]").pathname}${find("[data-action=back]").dataset.id}/`)),
  "take-back": () => act("take-back"),
};

function pageKeys() {
  const keys = [
    ["q", "ask", gettext("Ask a lead about this step")],
    ["s", "skip", gettext("Skip this trace")],
    ["f", "flag", gettext("Flag this trace as broken")],
    ["g", "guidelines", gettext("Show or hide the guidelines")],
    ["<", "back", gettext("Open the previous trace")],
    ["enter", "next", gettext("Next trace")],
  ];
  const offered = keys.filter(([, action]) => find(`[data-action=${action}]`)).map(([key, action, label]) => ({ key, label, run: actions[action] }));
  const recent = { key: "h", label: gettext("My recent work"), run: () => find("[data-recent]").click() };
  return [...offered, recent].map((binding) => ({ ...binding, anywhere: true }));
}

function start({ followsAnother = false } = {}) {
  workspace.inert = false;
  refused = null;
  scrollTo(0, 0);
  // A reason belongs to the trace that it was written for.
  for (const form of document.querySelectorAll("#skip form, #flag form, #ask form")) form.reset();
  const data = JSON.parse(find("#work")?.textContent ?? "null");
  showSide(data?.guidelines_url);
  const shownAt = performance.now();
  work = data && openWork(workspace, data, {
    actions,
    keys: pageKeys(),
    onDraftReply,
    onChange() {
      if (!retry) return;
      // They are working again. The reply to the draft says whether the earlier request arrived.
      stopRetrying();
      work.drafts.resume();
    },
    onSubmit(answer) {
      if (followsAnother && !work.editor.canUndo && performance.now() - shownAt < BOUNCE_MS) return;
      const fields = { annotations: JSON.stringify(answer), guidelines: guidelinesShown(), version: data.version };
      act("submit", fields, { headline: gettext("Not submitted."), forget: true, submitted: true });
    },
  });
}

workspace.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  actions[button?.dataset.action]?.(button);
});
addEventListener("online", () => retry?.now());

for (const [id, headline] of Object.entries({ skip: gettext("Not skipped."), flag: gettext("Not flagged.") })) {
  document.getElementById(id).addEventListener("submit", ({ target: form }) => act(id, { reason: form.reason.value.toWellFormed() }, { headline }));
}

askForm.addEventListener("submit", () => {
  const fields = { text: askForm.text.value.toWellFormed(), step: askForm.step.value, version: work.data.version };
  act("ask", fields, { headline: gettext("Your question was not sent.") });
});
askForm.text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  askForm.requestSubmit();
});

// With no trace there is no editor to take the key.
document.addEventListener("keydown", ({ key, repeat }) => {
  if (!work && key === "<" && !repeat && find("[data-action=back]")) actions.back();
});

// A trace that someone else holds may become free at any moment.
setInterval(() => find("[data-reserved]") && !document.hidden && actions.next(), RESERVED_MS);
setInterval(() => find("[data-waiting]") && !document.hidden && actions.next(), WAITING_MS);

// The page puts the reader back at their step. The browser would then scroll somewhere else.
history.scrollRestoration = "manual";
start();
