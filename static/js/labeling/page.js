// The labeling page: an editor, its drafts, and the requests that bring the next trace.
import { returnSeconds, takeSeconds } from "./activity.js";
import { el } from "./dom.js";
import { createDrafts } from "./drafts.js";
import { mount } from "./editor.js";
import { showSide, toggleGuidelines } from "./side.js";

// In edit mode no answer is required, so a bouncing Enter key would submit a trace unseen.
const BOUNCE_MS = 400;
const workspace = document.getElementById("workspace");
const failure = document.getElementById("failure");
const find = (selector) => workspace.querySelector(selector);
let work, editor, drafts, previous;

function showFailure(status, text) {
  const signedOut = status === 401 || status === 403;
  const messages = {
    0: gettext("The server cannot be reached. Your work is kept in this browser."),
    401: gettext("You are signed out. Your work is kept: sign in, then come back to this tab."),
    403: gettext("That was refused. Your work is kept: sign in again, then come back to this tab."),
    404: gettext("This trace is no longer yours to label."),
  };
  const message = messages[status] ?? text ?? gettext("The server could not save this. Your work is kept in this browser.");
  failure.firstElementChild.replaceChildren(el("b", {}, failure.dataset.headline), " ", message);
  failure.querySelector("a").hidden = !signedOut;
  failure.hidden = false;
}

function showDraftState(state, check, refusal) {
  const texts = { saving: gettext("Saving…"), saved: gettext("Draft saved") };
  const shown = find(".draft-state");
  if (state !== "saved" || check) {
    shown.textContent = texts[state] ?? gettext("Not saved yet, retrying");
    shown.dataset.state = state in texts ? state : "failed";
  }
  if (!(state in texts)) showFailure(state, refusal);
  else if (state === "saved" && !failure.dataset.status) failure.hidden = true;
  // A saved draft does not mean that a failed submit went through.
  else if (state === "saved" && ["0", "401", "403"].includes(failure.dataset.status)) showFailure(200, gettext("Your draft is saved. Try again."));
  if (check) editor.showErrors(check.errors, check.warnings, { quietly: true });
}

// Asks for another trace. Until it has come, this one stays as it is.
async function leave(method, url, values = {}) {
  if (workspace.inert) return;
  const submitted = "annotations" in values;
  workspace.inert = true;
  if (!submitted) await drafts?.flush();
  await drafts?.hold();
  const seconds = method === "POST" ? takeSeconds() : 0;
  let reply = { status: 0 };
  const onReply = ({ detail: { xhr } }) => {
    reply = xhr;
    if (xhr.status !== 200) return;
    drafts?.close({ submitted });
    editor?.destroy();
    previous = method === "POST" && url.startsWith(work?.url) && work.can_undo && !url.endsWith("/take-back/") ? { url: work.url, submitted } : null;
  };
  workspace.addEventListener("htmx:beforeOnLoad", onReply);
  const sent = method === "POST" ? { ...values, active_seconds: seconds } : {};
  await htmx.ajax(method, url, { source: workspace, target: workspace, swap: "innerHTML", values: sent }).catch(() => {});
  workspace.removeEventListener("htmx:beforeOnLoad", onReply);
  if (reply.status === 200) return reply.getResponseHeader("HX-Redirect") || start();

  workspace.inert = false;
  returnSeconds(seconds);
  drafts?.resume();
  editor?.focus();
  const type = reply.getResponseHeader?.("Content-Type") ?? "";
  if (type.startsWith("application/json")) return editor.showErrors(JSON.parse(reply.responseText).errors);
  Object.assign(failure.dataset, { status: reply.status, headline: submitted ? gettext("Not submitted.") : "" });
  showFailure(reply.status, type.startsWith("text/plain") && reply.status < 500 ? reply.responseText : undefined);
}

const actions = {
  skip: () => document.getElementById("skip").showModal(),
  flag: () => document.getElementById("flag").showModal(),
  guidelines: toggleGuidelines,
  next: () => leave("GET", workspace.dataset.next),
  "take-back": () => leave("POST", `${work.url}take-back/`),
  back: () => (previous.submitted ? leave("GET", previous.url) : leave("POST", `${previous.url}take-back/`)),
};

function pageKeys() {
  const keys = [
    ["s", "skip", gettext("Skip this trace")],
    ["f", "flag", gettext("Flag this trace as broken")],
    ["g", "guidelines", gettext("Show or hide the guidelines")],
    ["enter", "next", gettext("Next trace")],
  ];
  const offered = keys.filter(([, action]) => find(`[data-action=${action}]`));
  return [
    ...offered.map(([key, action, label]) => ({ key, label, anywhere: true, run: actions[action] })),
    ...(previous ? [{ key: "<", label: gettext("Open the previous trace"), anywhere: true, run: actions.back }] : []),
    { key: "h", label: gettext("My recent work"), anywhere: true, run: () => find("[data-recent]").click() },
  ];
}

function showComment(step, index) {
  const text = work.comments[index];
  if (!text) return;
  const comment = el("p", { className: "review-comment alert warn" }, el("b", {}, gettext("Reviewer:")), " ", el("bdi", {}, text));
  step.querySelector(".step-body").after(comment);
}

function start() {
  workspace.inert = false;
  failure.hidden = true;
  Object.assign(failure.dataset, { status: "", headline: "" });
  scrollTo(0, 0);
  work = JSON.parse(find("#work")?.textContent ?? "null");
  editor = drafts = null;
  showSide(work?.guidelines_url);
  if (!work) {
    find("[data-action=back]").hidden = !previous;
    return;
  }
  drafts = work.read_only ? null : createDrafts(work, showDraftState);
  const recovered = drafts?.recover();
  const shownAt = performance.now();
  editor = mount(find(".editor"), {
    answer: recovered,
    suggestion: work.suggestion,
    keys: pageKeys(),
    decorate: showComment,
    onChange: (answer) => drafts.save(answer),
    onSubmit(answer) {
      if (previous && !editor.canUndo && performance.now() - shownAt < BOUNCE_MS) return;
      leave("POST", `${work.url}submit/`, { annotations: JSON.stringify(answer) });
    },
  });
  if (recovered) drafts.save(editor.get());
  if (editor.stepScheme && !work.submitted_at && (recovered || work.drafted_at)) editor.resume();
}

workspace.addEventListener("click", ({ target }) => actions[target.closest("[data-action]")?.dataset.action]?.());

for (const dialog of document.querySelectorAll("#skip, #flag")) {
  dialog.addEventListener("submit", async ({ target: form }) => {
    const left = work;
    await leave("POST", `${work.url}${dialog.id}/`, { reason: form.reason.value.toWellFormed() });
    if (work !== left) form.reset();
  });
}

// With no trace there is no editor to take the key.
document.addEventListener("keydown", ({ key, code, repeat, ctrlKey, metaKey }) => {
  if (!work && previous && (key === "u" || code === "KeyU") && !repeat && !ctrlKey && !metaKey) actions.back();
});

// Somebody else's lease may run out at any moment.
setInterval(() => find("[data-reserved]") && !document.hidden && actions.next(), 30_000);

// The page puts the reader back at their step. The browser would then scroll somewhere else.
history.scrollRestoration = "manual";
start();
