// Finds text in the page as a reader sees it.

const BLOCKS = ".part > :not(.fold), .fold-content, .shot figcaption";
// The style sheet draws these around an element, so they are in no text node.
const DRAWN = [[".member > b", "", ": "], ["q", '"', '"'], [".value.list", "[ ", " ]"]];
const INLINE = "span, strong, em, s, code, q";
const GAP = "[\\s\\u200b]*";

// Spaces are optional, and a hyphen is also a minus sign: a typeset formula has its own of both.
export function patternOf(query) {
  const escaped = query.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const spaced = escaped.replace(/\s+/g, GAP).replace(/[-−]/g, "[-−]");
  return new RegExp(spaced, "gi");
}

// The block's text, and where in it each text node starts. A match may run across many nodes.
function read(block) {
  const shown = { text: "", nodes: [], formulas: [] };
  const visit = (node) => {
    if (node.nodeType === Node.TEXT_NODE) {
      shown.nodes.push({ node, start: shown.text.length });
      shown.text += node.data;
    } else if (node.nodeType === Node.ELEMENT_NODE && node.className !== "katex-mathml") {
      const [, before, after] = DRAWN.find(([selector]) => node.matches(selector)) ?? [null, "", node.matches(INLINE) ? "" : "\n"];
      const start = shown.text.length;
      shown.text += before;
      node.childNodes.forEach(visit);
      shown.text += after;
      if (node.title && node.matches(".maths")) shown.formulas.push({ node, start, end: shown.text.length });
    }
  };
  visit(block);
  return shown;
}

function rangesIn(block, pattern) {
  const { text, nodes, formulas } = read(block);
  if (!nodes.length) return [];
  const spans = Array.from(text.matchAll(pattern), ({ index, 0: found }) => ({ start: index, end: index + found.length }));
  // A formula is also found by the way it was written, as in "\frac".
  const written = formulas.filter(({ node, start, end }) => node.title.search(pattern) >= 0 && !spans.some((span) => span.start < end && span.end > start));
  let at = 0;
  const place = (index, offset) => [nodes[index].node, Math.min(Math.max(offset - nodes[index].start, 0), nodes[index].node.length)];
  return [...spans, ...written].sort((a, b) => a.start - b.start).map(({ start, end }) => {
    while (at + 1 < nodes.length && nodes[at].start + nodes[at].node.length <= start) at++;
    let last = at;
    while (nodes[last + 1]?.start < end) last++;
    const [[startContainer, startOffset], [endContainer, endOffset]] = [place(at, start), place(last, end)];
    // Static, because the browser updates every live range at each change of the page.
    return new StaticRange({ startContainer, startOffset, endContainer, endOffset });
  });
}

// The first `most` matches in the main column of a trace, or in one of its panels.
export function matchesIn(root, pattern, most) {
  const ranges = [];
  for (const block of root.querySelectorAll(BLOCKS)) {
    if (block.closest("dialog") !== root.closest("dialog") || block.parentElement.closest(BLOCKS)) continue;
    for (const range of rangesIn(block, pattern)) if (ranges.push(range) === most) return ranges;
  }
  return ranges;
}
