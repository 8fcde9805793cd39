// What the review and adjudication pages share: the hold on the work, paid time, and unsent changes.
import { csrfToken } from "../app.js";
import { hasSeconds, returnSeconds, takeSeconds } from "../labeling/activity.js";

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

// Storage can be full or forbidden. The page then asks before it is left.
function inStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export const keptWork = (key) => inStorage((storage) => JSON.parse(storage.getItem(key)));

// `work()` gives the unsent changes, or null if there are none.
export function startSession({ editor, draftKey, holdUrl, releases, nextForm, work }) {
  let sending = false;
  let done = false;

  function keep() {
    const changes = done ? null : work();
    const kept = inStorage((storage) => (changes ? storage.setItem(draftKey, JSON.stringify(changes)) : storage.removeItem(draftKey)) ?? true);
    return kept || !changes;
  }

  async function hold() {
    if (done) return;
    const response = await send("PUT", holdUrl, {}, { keepalive: true });
    const refusal = response?.status === 409 && (await response.json());
    find("#held").hidden = !refusal || sending || done;
    if (refusal) find("#held").textContent = refusal.detail;
  }

  function showStale(detail) {
    find("#stale").hidden = false;
    find("#stale span").textContent = detail;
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
    keep();
    if (done) return true;
    if (!problem) editor.say(gettext("The server did not answer, so this may not be saved. Your work is still here: try again."));
    else if (response.status === 401) editor.say(gettext("You are signed out. Sign in in another tab, then try again."));
    else if (problem.current) showStale(problem.detail);
    else {
      const texts = Object.fromEntries(Object.entries(problem.errors ?? {}).map(([path, lines]) => [path, lines.join(" ")]));
      onErrors(texts);
      editor.say(Object.values(texts)[0] ?? problem.detail);
    }
    return false;
  }

  find("#restored").hidden = !keptWork(draftKey);
  find("#restored button").addEventListener("click", () => {
    done = true;
    keep();
    location.reload();
  });
  find("#stale button").addEventListener("click", () => location.reload());
  nextForm.addEventListener("submit", () => (nextForm.active_seconds.value = takeSeconds()));
  document.addEventListener("input", keep);
  document.addEventListener("visibilitychange", () => document.hidden && hasSeconds() && hold());
  addEventListener("beforeunload", (event) => keep() || event.preventDefault());
  addEventListener("pagehide", () => (releases ? send("DELETE", holdUrl, {}, { keepalive: true }) : hasSeconds() && hold()));
  setInterval(() => hasSeconds() && hold(), RENEW_MS);
  hold();
  return { keep, submit };
}
