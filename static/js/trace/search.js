// Search within a trace. It loads every step, and the folded parts that the server says may match.
import { matchesIn, patternOf } from "./matches.js";
import { drawMaths } from "./maths.js";
import { ask, load, loadInTurn, reportFailure, setFolds } from "./parts.js";

const MOST_MATCHES = 10_000;
const PAUSE_MS = 250;
const searches = new WeakMap();

const elementOf = (range) => range.startContainer.parentElement;

// What the user said belongs to the step that answers it.
function stepOf(range) {
  const holder = elementOf(range)?.closest(".step, .trace-context");
  return [holder, holder?.nextElementSibling].find((element) => element?.matches(".step"));
}

// The text around a match can be taller than the window, so each scroller is moved by hand. Content
// out of view has only an estimated height, which is corrected over the next frames.
async function bringIntoView({ startContainer, startOffset, endContainer, endOffset }, isWanted) {
  const range = new Range();
  range.setStart(startContainer, startOffset);
  range.setEnd(endContainer, endOffset);
  for (let frame = 0; frame < 4 && isWanted(); frame++) {
    for (let box = startContainer.parentElement; box; box = box.parentElement) {
      const { top, height } = box === document.documentElement ? { top: 0, height: innerHeight } : box.getBoundingClientRect();
      box.scrollTop += range.getBoundingClientRect().top - top - height / 2;
      if (getComputedStyle(box).position === "fixed") break;
    }
    await new Promise(requestAnimationFrame);
  }
}

class Search {
  #ranges = [];
  #current = 0;
  #complete = true;
  #query = "";
  #timer;

  constructor(trace, announceStep) {
    Object.assign(this, { trace, announceStep });
    this.input = trace.querySelector(".trace-search input");
    this.counter = trace.querySelector(".trace-matches");
    trace.addEventListener("trace:show-match", ({ detail: step }) => this.#show(this.#ranges.findIndex((range) => stepOf(range) === step)));
  }

  soon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#run(), this.input.value ? PAUSE_MS : 0);
  }

  next(direction) {
    if (this.#query !== this.input.value.trim() || !this.#ranges.length) this.#run();
    else this.#show(this.#current + direction);
  }

  async #run() {
    clearTimeout(this.#timer);
    const query = (this.#query = this.input.value.trim());
    const isWanted = () => this.trace.isConnected && query === this.input.value.trim();
    this.#ranges = [];
    this.counter.value = query && gettext("Searching…");
    const ranges = query ? await this.#find(query, isWanted) : [];
    if (!isWanted()) return;
    this.#ranges = ranges;
    const inPanels = this.#markPanels(query);
    const all = new Highlight();
    for (const range of [...ranges, ...inPanels]) all.add(range);
    CSS.highlights.set("match", all);
    CSS.highlights.delete("current-match");
    const steps = [...new Set(ranges.map(stepOf))].filter(Boolean).map((step) => Number(step.dataset.step));
    this.trace.dispatchEvent(new CustomEvent("trace:matches", { bubbles: true, detail: steps }));
    if (!ranges.length) this.counter.value = query && this.#noMatches(inPanels);
    // Someone who has left the box is working again, and the page must not move under them.
    else this.#show(this.#firstFromHere(), document.activeElement === this.input);
  }

  #noMatches(inPanels) {
    if (!this.#complete) return gettext("Search failed. Press Enter to try again.");
    return inPanels.length ? gettext("No matches in the steps") : gettext("No matches");
  }

  async #find(query, isWanted) {
    const { trace } = this;
    const waiting = (selector) => [...trace.querySelectorAll(`${selector}[data-part]:not([data-part=''])`)];
    const found = async () => {
      await drawMaths(trace);
      return isWanted() ? matchesIn(trace, patternOf(query), MOST_MATCHES) : [];
    };
    const loaded = await Promise.all([load(waiting(".panel-body")), loadInTurn(waiting(".step-body"), isWanted)]);
    this.#complete = loaded.every(Boolean);
    const ranges = await found();
    if (!isWanted() || ranges.length === MOST_MATCHES || !waiting(".fold").length) return ranges;
    const answer = await ask(trace, "search", { q: query }).catch(reportFailure);
    const keys = new Set(answer?.keys);
    const folds = waiting(".fold").filter((fold) => keys.has(fold.dataset.part));
    this.#complete = (await loadInTurn(folds, isWanted)) && Boolean(answer) && loaded.every(Boolean);
    return folds.length ? found() : ranges;
  }

  // A panel's matches are counted on its button. Those of the task are in the main column too.
  #markPanels(query) {
    return [...this.trace.querySelectorAll("[data-panel]:not([data-panel=task])")].flatMap((panel) => {
      const ranges = query ? matchesIn(panel, patternOf(query), MOST_MATCHES) : [];
      this.trace.querySelector(`[data-panel-button="${panel.dataset.panel}"]`).dataset.matches = ranges.length || "";
      return ranges;
    });
  }

  // A search starts where the reader is, as the browser's own does.
  #firstFromHere() {
    const top = this.trace.querySelector(".trace-bar").getBoundingClientRect().bottom;
    const isAhead = (range) => elementOf(range).closest(".step, .trace-context, .trace-final")?.getBoundingClientRect().bottom > top;
    return Math.max(this.#ranges.findIndex(isAhead), 0);
  }

  async #show(index, moves = true) {
    const { length } = this.#ranges;
    const range = this.#ranges[(this.#current = (index + length) % length)];
    if (!range?.startContainer.isConnected) return this.#run();
    const more = this.#complete && length < MOST_MATCHES ? "" : "+";
    this.counter.value = interpolate(gettext("%s of %s"), [this.#current + 1, length + more]);
    CSS.highlights.set("current-match", Object.assign(new Highlight(range), { priority: 1 }));
    if (!moves) return;
    const fold = elementOf(range).closest(".fold");
    if (fold) await setFolds([fold], true);
    const step = stepOf(range);
    if (step) this.announceStep(step);
    const interrupted = new AbortController();
    addEventListener("keydown", ({ key }) => key === "Escape" || interrupted.abort(), { capture: true, signal: interrupted.signal });
    await bringIntoView(range, () => !interrupted.signal.aborted);
    interrupted.abort();
  }
}

export function searchOf(trace, announceStep) {
  if (!searches.has(trace)) searches.set(trace, new Search(trace, announceStep));
  return searches.get(trace);
}
