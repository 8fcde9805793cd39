// What this browser remembers: work that the server does not have yet, and the reader's place.

const PLACES = "places";
const MOST_PLACES = 30;

// Storage can be full or forbidden. The server's copy then has to do.
export function inStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

// Each tab has a copy of its own, so that one tab's save does not remove another's work.
export function localCopy({ draft_key: draftKey, version, names }, writer) {
  const prefix = `draft:${draftKey}`;
  const key = `${prefix}:${writer}`;
  return {
    // Takes over the newest copy that an earlier page left behind: { answer, seen, version, names }.
    take: () =>
      inStorage((storage) => {
        const copies = Object.keys(storage).filter((name) => name.startsWith(prefix)).map((name) => [name, JSON.parse(storage.getItem(name))]);
        const [name, newest] = copies.sort(([, a], [, b]) => b.at - a.at)[0] ?? [];
        if (name) storage.removeItem(name);
        return newest;
      }),
    keep: (answer, seen) => inStorage((storage) => storage.removeItem(key) ?? storage.setItem(key, JSON.stringify({ answer, seen, version, names, at: Date.now() }))),
    exists: () => Boolean(inStorage((storage) => storage.getItem(key))),
    remove: () => inStorage((storage) => storage.removeItem(key)),
  };
}

const places = () => new Map(inStorage((storage) => JSON.parse(storage.getItem(PLACES))));

export const placeIn = (draftKey) => places().get(draftKey);

// With no `stop`, the place is forgotten.
export function keepPlace(draftKey, stop) {
  const others = [...places()].filter(([key]) => key !== draftKey).slice(-MOST_PLACES);
  inStorage((storage) => storage.setItem(PLACES, JSON.stringify(stop === undefined ? others : [...others, [draftKey, stop]])));
}
