// The controls of every scheme, on the cards of a rendered trace. It sends nothing to the server.
//
// Each scheme is a "part" with get(), set(answer, progress) and, as it needs them: bindings, draw(),
// moved(), mark(index), missing(), locate(path), progress(), resumeAt(), summary. The cursor moves over
// "stops": the steps, then the cards that parts add. Progress is work that is not yet an answer, such
// as a pick that awaits confirmation.
import { toggleFolds, trackHeight } from "../trace/index.js";
import { load, loadAhead } from "../trace/parts.js";
import { pointFilmstrip } from "../trace/screenshots.js";
import { bindingsOf, reading } from "./common-keys.js";
import { button, el, format } from "./dom.js";
import { edits } from "./edits.js";
import { firstError } from "./first-error.js";
import { helpDialog, onKey } from "./keys.js";
import { createLandmarks } from "./landmarks.js";
import { perStep } from "./per-step.js";
import { question } from "./questions.js";
import { createRail } from "./rail.js";
import { followScrolling, isInView, nearestToView, reveal } from "./scrolling.js";

const PARTS = { first_error: firstError, per_step: perStep, trajectory_edit: edits };
const MOST_UNDONE = 200;

class Editor {
  #history = [];
  #typingIn = null;
  #listeners = new AbortController();
  cursor = 0;

  constructor(root, options) {
    const data = JSON.parse(root.querySelector(":scope > .editor-data").textContent);
    Object.assign(this, { root, options, schemes: data.schemes, targets: data.targets });
    this.readOnly = options.readOnly ?? data.read_only;
    this.stepScheme = this.schemes.find((scheme) => scheme.mode);
    this.shortcuts = this.stepScheme?.shortcuts ?? { enabled: true, next_step: "j", prev_step: "k" };
    this.steps = [...root.querySelectorAll(".step[data-step]")];
    this.stops = [...this.steps];
    root.classList.toggle("read-only", this.readOnly);
    root.classList.toggle("no-keys", !this.shortcuts.enabled);

    // The final answer belongs to the trace, so its editor comes before any question.
    const rank = (scheme) => (scheme.mode ? 0 : scheme.type in PARTS ? 1 : 2);
    this.parts = this.schemes.toSorted((a, b) => rank(a) - rank(b)).map((scheme) => {
      const suggestion = scheme === this.stepScheme || scheme.type === "outcome" ? options.suggestion : null;
      return { scheme, ...(PARTS[scheme.mode ?? scheme.type] ?? question)(scheme, this, suggestion) };
    });
    this.steps.forEach((step, index) => options.decorate?.(step, index));
    this.rail = createRail(this);
    this.landmarks = createLandmarks(this);
    for (const [kind, stops] of Object.entries(options.marks ?? {})) this.setMarks(kind, stops);
    this.bindings = bindingsOf(this);
    this.#buildBar();
    this.#listen();
    this.load(options.answer ?? data.answer, options.progress);
    this.goTo(0, { scroll: false, focus: !options.embedded });
    if (!options.embedded) loadAhead(root.querySelector(".trace"), () => this.cursor);
  }

  get step() {
    return this.cursor < this.steps.length ? this.cursor : null;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  get() {
    const answers = this.parts.map((part) => [part.scheme.name, part.get()]);
    return structuredClone(Object.fromEntries(answers.filter(([, answer]) => answer)));
  }

  progress() {
    return Object.fromEntries(this.parts.map((part) => [part.scheme.name, part.progress?.()]).filter(([, progress]) => progress));
  }

  set(answer, progress) {
    this.change(() => this.load(answer, progress));
  }

  // Unlike set(), this is no change: it is not reported and cannot be undone.
  load(answer, progress) {
    for (const { scheme, set } of this.parts) set(structuredClone(answer?.[scheme.name]) ?? {}, progress?.[scheme.name] ?? {});
    this.draw();
  }

  // Marks these stops on the rail, in place of the earlier ones of that kind. The kinds "comment" and
  // "disagreement" are known; another needs a `look`, which is { glyph, label }.
  setMarks(kind, stops, look) {
    this.landmarks.set(kind, stops, look);
  }

  // Every change goes through here. Key presses in one box, named by `typingIn`, undo as one.
  change(apply, typingIn = null) {
    if (this.readOnly) return;
    if (!typingIn || typingIn !== this.#typingIn) this.#history.push({ answer: this.get(), progress: this.progress(), cursor: this.cursor });
    if (this.#history.length > MOST_UNDONE) this.#history.shift();
    this.#typingIn = typingIn;
    apply();
    this.#changed();
  }

  undo() {
    const earlier = this.#history.pop();
    if (!earlier) return this.say(gettext("There is nothing to undo on this trace."));
    this.#typingIn = null;
    this.load(earlier.answer, earlier.progress);
    this.goTo(earlier.cursor);
    this.#changed();
  }

  draw() {
    for (const part of this.parts) part.draw?.();
    this.stops.forEach((_, index) => this.rail.mark(index, this.parts.map((part) => part.mark(index)).filter(Boolean)));
    this.undoButton.disabled = !this.canUndo;
  }

  goTo(index, { scroll = true, focus = true } = {}) {
    const stop = this.stops[index];
    if (!stop) return;
    this.stops[this.cursor].ariaCurrent = null;
    this.cursor = index;
    stop.ariaCurrent = "step";
    this.position.textContent = this.step === null ? "" : format(gettext("Step %s of %s"), index + 1, this.steps.length);
    this.rail.point(index);
    pointFilmstrip(this.root, this.step);
    if (focus) this.focus();
    if (scroll) this.#reveal(stop);
    if (reading.keepsOpen) toggleFolds(stop, true, () => this.cursor === index);
    for (const part of this.parts) part.moved?.();
    this.options.onMove?.(this.step);
  }

  advance() {
    if (this.cursor + 1 < this.stops.length) this.goTo(this.cursor + 1);
    else this.focus();
  }

  // Half-done work opens where it was left.
  resume() {
    const first = this.parts.map((part) => part.resumeAt?.()).find((stop) => stop !== undefined) ?? this.#openStops()[0];
    if (first) this.goTo(first);
  }

  nextUnlabeled() {
    const open = this.#openStops();
    if (open.length) this.goTo(open.find((stop) => stop > this.cursor) ?? open[0]);
    else this.say(gettext("Nothing is left to label."));
  }

  // A comment stands at the end of its step, which may be taller than the window.
  showComment() {
    const comment = this.stops[this.cursor].querySelector(".review-comment");
    if (comment) this.#reveal(this.stops[this.cursor], comment);
  }

  // Whether a key may act on the current step. If not, it shows the step that the next key will act on.
  insistOnView() {
    const stop = this.stops[this.cursor];
    if (!stop) return true;
    if (!this.options.embedded && !isInView(this.root, stop)) {
      this.goTo(nearestToView(this));
      this.say(gettext("Nothing was changed, because the step was not on the screen. Check the outlined step, then press the key again."));
      return false;
    }
    const isLoading = stop.querySelector(".step-body[data-part]");
    if (isLoading) this.say(gettext("Nothing was changed, because this step is still loading."));
    return !isLoading;
  }

  toggleHelp() {
    this.help ??= this.root.appendChild(helpDialog(this.bindings));
    if (this.help.open) this.help.close();
    else if (!document.querySelector("dialog[open]")) this.help.showModal();
  }

  focus() {
    this.stops[this.cursor]?.focus({ preventScroll: true });
  }

  addStop(element, label, short) {
    Object.assign(element, { tabIndex: -1, ariaLabel: label }).classList.add("stop");
    element.dataset.short = short;
    return this.stops.push(element) - 1;
  }

  stopOf(name) {
    return this.parts.find((part) => part.scheme.name === name)?.stop;
  }

  say(text) {
    this.root.querySelector(".editor-message").textContent = text;
  }

  submit() {
    if (this.readOnly || !this.options.onSubmit) return;
    const gaps = this.parts.flatMap((part) => part.missing?.() ?? []);
    const gap = gaps.find(({ required, always }) => always || (required && !this.options.partial));
    if (!gap) return this.options.onSubmit(this.get());
    this.goTo(gap.stop);
    gap.box?.focus();
    this.say(gap.message);
  }

  showErrors(errors, warnings = {}, { quietly = false } = {}) {
    for (const shown of this.root.querySelectorAll(".problem")) shown.remove();
    const place = (tone) => ([path, message]) => {
      const part = this.parts.find(({ scheme }) => `${path}.`.startsWith(`${scheme.name}.`));
      const found = part?.locate?.(path.slice(part.scheme.name.length + 1).split("."));
      found?.holder.append(el("p", { className: `problem alert ${tone}`, role: "alert" }, message));
      return { ...found, message };
    };
    const [first] = Object.entries(errors).map(place("bad"));
    Object.entries(warnings).forEach(place("warn"));
    if (!first || quietly) return;
    this.goTo(first.stop);
    first.box?.focus();
    this.say(first.message);
  }

  destroy() {
    this.#listeners.abort();
  }

  // A step that is still loading will change its height, so it is shown again once it is there.
  async #reveal(stop, wanted) {
    reveal(this.root, stop, wanted);
    const body = stop.querySelector(".step-body[data-part]");
    if (body && (await load([body])) && stop.isConnected && stop === this.stops[this.cursor]) reveal(this.root, stop, wanted);
  }

  #changed() {
    for (const shown of this.stops[this.cursor]?.querySelectorAll(".problem") ?? []) shown.remove();
    this.say("");
    this.draw();
    this.options.onChange?.(this.get(), this.progress());
  }

  #openStops() {
    return this.parts.flatMap((part) => part.missing?.() ?? []).map(({ stop }) => stop).sort((a, b) => a - b);
  }

  #buildBar() {
    this.undoButton = button("ghost", () => this.undo(), gettext("Undo"), "u");
    this.position = el("span", { className: "editor-position num" });
    const next = button("ghost", () => this.nextUnlabeled(), gettext("Next unlabeled"), "n");
    const help = button("ghost", () => this.toggleHelp(), gettext("Keys"), "?");
    const tools = this.readOnly ? [] : [...(this.stepScheme?.mode === "per_step" ? [next] : []), this.undoButton];
    this.root.querySelector(".editor-summary").append(this.position, ...this.parts.flatMap((part) => part.summary ?? []));
    this.root.querySelector(".editor-tools").append(...tools, help);
    trackHeight(this.root.querySelector(".editor-bar"), this.root, "--trace-bottom");
  }

  #listen() {
    const { signal } = this.#listeners;
    const { root } = this;
    document.addEventListener("keydown", (event) => {
      if (!root.isConnected) this.destroy();
      else if (!root.closest("[inert]") && (!this.options.embedded || root.contains(event.target))) onKey(event, this);
    }, { signal });
    root.addEventListener("focusin", ({ target }) => {
      const index = this.stops.indexOf(target.closest(".step, .stop"));
      if (index >= 0 && index !== this.cursor) this.goTo(index, { scroll: false, focus: false });
    }, { signal });
    root.addEventListener("click", ({ target, detail }) => {
      if (target.closest("[data-editor-submit]")) this.submit();
      // After a click Enter should submit, not press the same button again.
      else if (detail && target.closest("button") === document.activeElement && !target.closest("dialog")) this.focus();
    }, { signal });
    root.addEventListener("trace:step", ({ detail }) => this.goTo(detail.step, { scroll: false, focus: false }), { signal });
    root.addEventListener("trace:matches", ({ detail }) => this.setMarks("match", detail), { signal });
    if (!this.options.embedded) followScrolling(this, signal);
  }
}

// Options: answer, progress, suggestion, readOnly, partial, embedded, keys (see keys.js), marks (stops by
// kind), decorate(step, index), onChange(answer, progress), onMove(step), onSubmit(answer).
export function mount(root, options = {}) {
  return new Editor(root, options);
}

function mountEmbedded() {
  for (const root of document.querySelectorAll(".editor[data-auto]")) {
    delete root.dataset.auto;
    mount(root, { embedded: true });
  }
}

document.addEventListener("htmx:load", mountEmbedded);
mountEmbedded();
