// How an edit differs from its original. Loaded only once something is edited.
import { diffArrays } from "../../vendor/jsdiff/diff/array.js";
import { el } from "./dom.js";

export { distances } from "./distance.js";

// Past this, typing would stutter.
const DIFF_TIME = { timeout: 60 };
const CONTEXT = 160;
const MOST_NARROWED = 20_000;

const graphemes = new Intl.Segmenter();
const lettersOf = (text) => Array.from(graphemes.segment(text), ({ segment }) => segment);
const tokensOf = (text) => text.match(/\s+|\S+/g) ?? [];
// Runs of letters or of digits, and single signs. Scripts without spaces go by character.
const partsOf = (text) => text.match(/(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])\p{L}\p{M}*)+|\p{N}+|.\p{M}*/gsu) ?? [];

function compare(before, after, split) {
  const changes = diffArrays(split(before), split(after), DIFF_TIME);
  return changes?.map(({ added, removed, value }) => ({ added, removed, text: value.join("") }));
}

const lengthOf = (some) => some.reduce((sum, piece) => sum + piece.text.length, 0);
const isKept = (piece) => !piece.added && !piece.removed;

// A typing mistake shows as its letters. Another word or number shows whole, or it could not be read.
function narrowWord(removed, added) {
  const letters = /^\p{N}{1,8}$/u.test(removed.text) ? null : compare(removed.text, added.text, lettersOf);
  const changed = Math.max(removed.text.length, added.text.length) - lengthOf(letters?.filter(isKept) ?? []);
  return letters && changed <= 2 && changed * 3 <= removed.text.length ? letters : [removed, added];
}

// Unrelated phrases share a few parts by chance, and showing those would be confetti.
function narrow(removed, added) {
  const parts = removed.text.length + added.text.length < MOST_NARROWED && compare(removed.text, added.text, partsOf);
  if (!parts) return [removed, added];
  const narrowed = parts.flatMap((piece, i) => {
    if (piece.added && parts[i - 1]?.removed) return [];
    return piece.removed && parts[i + 1]?.added ? narrowWord(piece, parts[i + 1]) : [piece];
  });
  const kept = narrowed.filter((piece) => isKept(piece) && piece.text.trim());
  return lengthOf(kept) * 2 < Math.min(removed.text.length, added.text.length) ? [removed, added] : narrowed;
}

// A rewritten phrase reads as one removal and one insertion, although its spaces match.
export function pieces(before, after) {
  const words = compare(before, after, tokensOf) ?? [{ removed: true, text: before }, { added: true, text: after }];
  const runs = [];
  words.forEach(({ added, removed, text }, i) => {
    const isChange = added || removed || (text === " " && i > 0 && i < words.length - 1);
    if (!isChange) return runs.push({ text });
    if (!runs.at(-1)?.isChange) runs.push({ isChange, old: "", now: "" });
    if (!added) runs.at(-1).old += text;
    if (!removed) runs.at(-1).now += text;
  });
  return runs.flatMap((run) => {
    if (!run.isChange) return [run];
    const sides = [{ removed: true, text: run.old }, { added: true, text: run.now }];
    return run.old && run.now ? narrow(...sides) : sides.filter(({ text }) => text);
  });
}

export function diffNodes(before, after) {
  return pieces(before, after).map(({ added, removed, text }) => {
    const visible = text.replaceAll("\0", "␀");
    if (added || removed) return el(added ? "ins" : "del", {}, visible.replaceAll("\n", "↵\n"));
    return visible.length > 3 * CONTEXT ? `${visible.slice(0, CONTEXT)} … ${visible.slice(-CONTEXT)}` : visible;
  });
}
