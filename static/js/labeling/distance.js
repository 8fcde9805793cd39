// How large an edit is, counted as the server counts it.

// Past this, typing would stutter. The server's counts have no such limit.
const MAX_DISTANCE = 3000;

// The white space of Python's str.split, so that the page counts as the server does.
const wordsOf = (text) => text.match(/[^\p{White_Space}\x1c-\x1f]+/gu) ?? [];

// Levenshtein by diagonals: the cost grows with the size of the edit, not of the text.
function distance(a, b) {
  const goal = b.length - a.length;
  if (Math.abs(goal) > MAX_DISTANCE) return null;
  const middle = MAX_DISTANCE + 1;
  let reached = new Int32Array(2 * middle + 1).fill(-2);
  let next = reached.slice();
  reached[middle] = -1;
  for (let edits = 0; edits <= MAX_DISTANCE; edits++) {
    for (let d = Math.max(-edits, -a.length); d <= Math.min(edits, b.length); d++) {
      const k = middle + d;
      let i = Math.min(Math.max(reached[k] + 1, reached[k + 1] + 1, reached[k - 1]), a.length, b.length - d);
      while (i < a.length && a[i] === b[i + d]) i++;
      next[k] = i;
    }
    if (next[middle + goal] >= a.length) return edits;
    [reached, next] = [next, reached];
  }
  return null;
}

export function distances(before, after) {
  const shown = (count) => count ?? `>${MAX_DISTANCE}`;
  return { chars: shown(distance([...before], [...after])), words: shown(distance(wordsOf(before), wordsOf(after))) };
}
