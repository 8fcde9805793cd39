// The labeling page's requests. Each POST reports the seconds of work since the last one.
import { csrfToken } from "../app.js";
import { returnSeconds, takeSeconds } from "./activity.js";

const TIMEOUT_MS = 30_000;
// Browsers refuse a larger request that is to outlive its page.
const KEEPALIVE_BYTES = 55_000;
const FORM_BYTES = 2000;
// The request may or may not have been carried out: there was no reply, or a proxy gave up waiting.
export const UNKNOWN = [0, 502, 503, 504];
export const SIGNED_OUT = [401, 403];

// Resolves to { status, headers, text, json, refusal }, with a status of 0 if no whole reply came.
async function request(url, options) {
  try {
    const response = await fetch(url, {
      ...options,
      // The server answers as it does to htmx: with the part of the page that changes.
      headers: { "X-CSRFToken": csrfToken(), "HX-Request": "true" },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { status, headers } = response;
    const [text, type] = [await response.text(), headers.get("Content-Type") ?? ""];
    const json = type.startsWith("application/json") ? JSON.parse(text) : null;
    return { status, headers, text, json, refusal: type.startsWith("text/plain") && status < 500 ? text : "" };
  } catch {
    return { status: 0 };
  }
}

export const get = (url) => request(url, {});

export async function post(url, fields, mostBytes = Infinity) {
  const { size } = new Blob(Object.values(fields));
  if (size + FORM_BYTES > mostBytes) return { status: 413 };
  const seconds = takeSeconds();
  // Not URL-encoded, which would make Chinese or Arabic text three times as large.
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, active_seconds: seconds })) body.set(name, value);
  const reply = await request(url, { method: "POST", body, keepalive: size < KEEPALIVE_BYTES });
  // The server pays for the time even when it refuses, unless it never learned who asked.
  if (reply.status === 0 || reply.status >= 500 || SIGNED_OUT.includes(reply.status)) returnSeconds(seconds);
  return reply;
}
