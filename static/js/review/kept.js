// A reviewer's unsent work, kept in this browser. It comes back by itself only onto the very answers
// and configuration that it was made for. Otherwise it is offered.
import { inStorage } from "../labeling/local.js";
import { renamed } from "../labeling/renames.js";

const find = (selector) => document.querySelector(selector);
const read = (key) => inStorage((storage) => JSON.parse(storage.getItem(key)));
const write = (key, value) => inStorage((storage) => (value ? storage.setItem(key, JSON.stringify(value)) : storage.removeItem(key)) ?? true);

// `texts` has get() and set(texts), for what was written beside the answer.
export function keepWork(editor, { draft_key: key, basis, names }, texts) {
  // Apart, so that new changes do not replace work that is still on offer.
  const offerKey = `${key}:offer`;
  const shown = () => ({ answer: editor.get(), progress: editor.progress(), ...texts.get() });
  const original = structuredClone(shown());
  const isChanged = () => JSON.stringify(shown()) !== JSON.stringify(original);
  let isSent = false;

  // Returns whether the page can be left without losing anything.
  function keep() {
    const work = !isSent && isChanged() ? { ...shown(), basis, names } : null;
    const isSafe = write(key, work) || !work;
    const state = find(".draft-state");
    const text = isSafe ? gettext("Not submitted. Kept in this browser.") : gettext("Not saved");
    if (state.textContent !== (work ? text : "")) state.textContent = work ? text : "";
    state.classList.toggle("bad", !isSafe);
    if (!work) find("#restored").hidden = true;
    return isSafe;
  }

  function show({ answer, progress, names: before, ...written }) {
    texts.set(written);
    editor.set(renamed(answer, before, names) ?? original.answer, renamed(progress, before, names));
    keep();
  }

  function endOffer() {
    write(offerKey, null);
    find("#offer").hidden = true;
    editor.focus();
  }

  const kept = read(key);
  const fits = kept?.basis === basis;
  const offered = kept && !fits ? kept : read(offerKey);
  if (kept && !fits) {
    write(key, null);
    write(offerKey, kept);
  }
  find("#restored").hidden = !fits;
  find("#offer").hidden = !offered;
  if (fits) show(kept);

  find("#restored button").addEventListener("click", () => {
    show(original);
    editor.focus();
  });
  find("#offer [value=use]").addEventListener("click", () => {
    show(offered);
    endOffer();
  });
  find("#offer [value=discard]").addEventListener("click", endOffer);
  document.addEventListener("input", keep);
  addEventListener("beforeunload", (event) => isSent || !isChanged() || keep() || event.preventDefault());

  return {
    keep,
    forget() {
      isSent = true;
      write(offerKey, null);
      keep();
    },
  };
}
