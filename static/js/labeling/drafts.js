// Saves unfinished work: in this browser at once, and on the server a moment later.
import { hasSeconds } from "./activity.js";
import { localCopy } from "./local.js";
import { post, SIGNED_OUT } from "./requests.js";

const PAUSE_MS = 600;
const RETRY_MS = 4000;
const HEARTBEAT_MS = 20_000;

const mayPass = (status) => status === 0 || status === 429 || status >= 500 || SIGNED_OUT.includes(status);

// Calls `onReply(reply)` after each request. A draft of null means that the server is to have none.
export function createDrafts(work, onReply) {
  const writer = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const copy = localCopy(work, writer);
  const listeners = new AbortController();
  // What this page's next write builds on. The server refuses it if someone else wrote meanwhile.
  let seen = { edition: work.status.edition, writer };
  let unsent = null;
  let request = null;
  let timer;
  let held = false;
  let closed = false;

  function schedule(delay) {
    clearTimeout(timer);
    if (!held) timer = setTimeout(send, delay);
  }

  async function deliver(sending) {
    const change = sending && (sending.draft ? { annotations: JSON.stringify(sending.draft) } : { discard: true });
    const reply = await post(`${work.url}draft/`, { ...change, ...seen, version: work.version }, work.most_bytes);
    if (closed) return;
    if (reply.json?.status) {
      seen = { edition: reply.json.status.edition, writer };
      if (unsent === sending) unsent = null;
      if (unsent) copy.keep(unsent.draft, seen);
      else copy.remove();
      if (unsent) schedule(0);
    } else if (mayPass(reply.status)) schedule(RETRY_MS);
    // Asking again cannot help with these.
    else if (reply.json?.conflict || reply.json?.outdated || reply.status === 404) held = true;
    onReply({ ...reply, isLatest: Boolean(sending) && !unsent });
  }

  function send({ always = false } = {}) {
    if (held || request || !(always || unsent || hasSeconds())) return;
    request = deliver(unsent).finally(() => (request = null));
  }

  const { signal } = listeners;
  const heartbeat = setInterval(send, HEARTBEAT_MS);
  for (const name of ["online", "pagehide", "visibilitychange"]) addEventListener(name, () => send(), { signal });
  // Someone who comes back learns at once whether the trace is still theirs.
  addEventListener("focus", () => send({ always: true }), { signal });
  addEventListener("beforeunload", (event) => unsent && !copy.exists() && event.preventDefault(), { signal });

  return {
    get seen() {
      return seen;
    },
    get isSaved() {
      return !unsent;
    },
    // What an earlier page could not send, as { answer }. The server says whether it is out of date.
    recover() {
      const kept = copy.take();
      if (kept) seen = kept.seen ?? { edition: 0, writer };
      return kept;
    },
    save(draft, delay = PAUSE_MS) {
      unsent = { draft };
      copy.keep(draft, seen);
      schedule(delay);
    },
    // A draft that arrived after the submit would show as a change to it.
    async hold() {
      held = true;
      clearTimeout(timer);
      await request;
    },
    resume() {
      held = false;
      schedule(0);
    },
    // Writes over what someone else saved as `edition`.
    overwrite(edition) {
      seen = { edition, writer };
      held = false;
    },
    async flush() {
      await request;
      send();
      await request;
    },
    close({ forget }) {
      held = closed = true;
      clearTimeout(timer);
      clearInterval(heartbeat);
      listeners.abort();
      if (forget) copy.remove();
    },
  };
}
