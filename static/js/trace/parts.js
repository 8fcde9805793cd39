// Loads what the page left out: the rest of a long block, a later step, a panel.
import { toast } from "../app.js";
import { drawMaths } from "./maths.js";

const BATCH = 40;
const RETRY_MS = 5000;
const loading = new WeakMap();

export async function ask(trace, path, query) {
  const url = `${trace.dataset.url}${path}/?${new URLSearchParams(query)}`;
  const response = await fetch(url, { headers: { "X-Requested-With": "fetch" } });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

export function reportFailure() {
  toast(gettext("Part of the trace could not be loaded. Check your connection and that you are signed in."), "bad");
}

function fill(holder, html) {
  if (holder.matches(".step-body")) {
    const [context, body] = Object.assign(document.createElement("template"), { innerHTML: html }).content.children;
    const before = holder.closest(".step").previousElementSibling;
    before.replaceChildren(...context.childNodes);
    holder.replaceChildren(...body.childNodes);
    drawMaths(before);
  } else {
    (holder.matches(".fold") ? holder.firstElementChild : holder).innerHTML = html;
  }
  delete holder.dataset.part;
  drawMaths(holder);
}

async function loadBatch(holders, onFailure) {
  try {
    const keys = holders.map((holder) => ["key", holder.dataset.part]);
    const parts = await ask(holders[0].closest(".trace"), "parts", keys);
    for (const holder of holders) fill(holder, parts[holder.dataset.part]);
    return true;
  } catch {
    onFailure();
    return false;
  } finally {
    for (const holder of holders) loading.delete(holder);
  }
}

// Resolves to whether all of them are there now.
export async function load(holders, onFailure = reportFailure) {
  const wanted = holders.filter((holder) => holder.dataset.part && !loading.has(holder));
  for (let start = 0; start < wanted.length; start += BATCH) {
    const batch = wanted.slice(start, start + BATCH);
    const request = loadBatch(batch, onFailure);
    for (const holder of batch) loading.set(holder, request);
  }
  return (await Promise.all(holders.map((holder) => loading.get(holder) ?? true))).every(Boolean);
}

// One request at a time, so that a long trace does not crowd out the reader's other requests.
export async function loadInTurn(holders, isWanted) {
  for (let start = 0; start < holders.length; start += BATCH) {
    if (!isWanted() || !(await load(holders.slice(start, start + BATCH)))) return false;
  }
  return true;
}

// Loads every step in the background, from the reader's place on, so that no key waits for the network.
export async function loadAhead(trace, place) {
  const bodies = [...trace.querySelectorAll(".step > .step-body")];
  let pause = RETRY_MS;
  while (trace.isConnected) {
    const from = Math.max(place() - 3, 0);
    const waiting = [...bodies.slice(from), ...bodies.slice(0, from).reverse()].filter((body) => body.dataset.part);
    if (!waiting.length) return;
    if (await load(waiting.slice(0, BATCH), () => {})) continue;
    await new Promise((resume) => setTimeout(resume, pause));
    pause *= 2;
  }
}

// `isWanted` is asked once the text has come, by when the reader may have moved on.
export async function setFolds(folds, open, isWanted = () => true) {
  if (open && !((await load(folds)) && isWanted())) return;
  for (const fold of folds) {
    fold.classList.toggle("open", open);
    fold.querySelector(".fold-toggle").ariaExpanded = open;
  }
  // Folding a long output would otherwise leave the reader many steps further down.
  if (!open && folds[0]?.getBoundingClientRect().top < 0) (folds[0].closest(".step") ?? folds[0]).scrollIntoView();
}

export function loadStepsNearView(trace) {
  const bodies = [...trace.querySelectorAll(".step > .step-body")];
  const watcher = new IntersectionObserver(async (entries) => {
    const near = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
    const waiting = near.filter((step) => bodies[step.dataset.step].dataset.part);
    if (!waiting.length) return;
    const first = Number(waiting[0].dataset.step);
    if (await load(bodies.slice(Math.max(first - 3, 0), Number(waiting.at(-1).dataset.step) + 12))) return;
    setTimeout(() => {
      for (const step of trace.isConnected ? waiting : []) {
        watcher.unobserve(step);
        watcher.observe(step);
      }
    }, RETRY_MS);
  }, { rootMargin: "1500px", scrollMargin: "1500px" });
  for (const body of bodies) if (body.dataset.part) watcher.observe(body.parentElement);
}
