// What the review and adjudication pages share: the hold on the work, paid time, and unsent changes.
import { csrfToken } from "../app.js";
import { hasSeconds, returnSeconds, takeSeconds } from "../labeling/activity.js";
import { keepPlace, placeIn } from "../labeling/local.js";
import { keepWork } from "./kept.js";

const RENEW_MS = 30_000;
const find = (selector) => document.querySelector(selector);

// The server pays the seconds of any request that it answers, even with a refusal.
export async function send(method, url, body = {}, { keepalive = false } = {}) {
  const seconds = takeSeconds();
  const response = await fetch(url, {
    method,
    keepalive,
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    body: JSON.stringify({ ...body, active_seconds: seconds }),
  }).catch(() => null);
  if (!response || response.status >= 500 || response.status === 401) returnSeconds(seconds);
  return response;
}

// `data` is the page's own, with its draft_key, basis and names. For `texts`, see keepWork.
export function startSession({ editor, data, texts, holdUrl, releases, nextForm }) {
  const { keep, forget } = keepWork(editor, data, texts);
  let sending = false;
  let done = false;

  async function hold() {
    if (done) return;
    const response = await send("PUT", holdUrl, {}, { keepalive: true });
    const refusal = response?.status === 409 && (await response.json());
    find("#held").hidden = !refusal || sending || done;
    if (refusal) find("#held").textContent = refusal.detail;
  }

  function showStale(detail) {
    find("#stale").hidden = false;
    find("#stale span span").textContent = detail;
    find("#stale button").focus();
  }

  // Returns whether it was saved. If not, the page says why.
  async function submit(url, body, onErrors = editor.showErrors) {
    if (sending || done) return false;
    sending = true;
    const response = await send("POST", url, body);
    const problem = response && !response.ok ? await response.json().catch(() => null) : null;
    sending = false;
    done = Boolean(response?.ok);
    if (done) {
      forget();
      keepPlace(data.draft_key);
      return true;
    }
    if (response?.status === 413) editor.say(gettext("Your answer is too large to send. Shorten or reset one of your longest edits or notes."));
    else if (!problem) editor.say(gettext("The server did not answer, so this may not be saved. Your work is still here: try again."));
    else if (response.status === 401) editor.say(gettext("You are signed out. Sign in in another tab, then try again."));
    else if (problem.current) showStale(problem.detail);
    else {
      const texts = Object.fromEntries(Object.entries(problem.errors ?? {}).map(([path, lines]) => [path, lines.join(" ")]));
      onErrors(texts);
      editor.say(Object.values(texts)[0] ?? problem.detail);
    }
    return false;
  }

  const place = placeIn(data.draft_key);
  if (place !== undefined) editor.goTo(place, { scroll: place > 0 });
  editor.options.onMove = () => done || keepPlace(data.draft_key, editor.cursor);
  find("#stale button").addEventListener("click", () => location.reload());
  nextForm.addEventListener("submit", () => (nextForm.active_seconds.value = takeSeconds()));
  document.addEventListener("visibilitychange", () => document.hidden && hasSeconds() && hold());
  // Someone who comes back learns at once whether the work is still theirs.
  addEventListener("focus", hold);
  addEventListener("pagehide", () => (releases ? send("DELETE", holdUrl, {}, { keepalive: true }) : hasSeconds() && hold()));
  setInterval(() => hasSeconds() && hold(), RENEW_MS);
  hold();
  return { keep, submit };
}
