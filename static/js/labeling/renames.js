// Work that a browser kept, under the names that the configuration has now.
// In `before` and `now` (see `names_in` on the server) a thing keeps its place in its list for good.
export function renamed(answer, before = [], now) {
  return answer && Object.fromEntries(Object.entries(answer).map(([name, part]) => {
    if (name === "$progress") return [name, renamed(part, before, now)];
    const identity = before.findIndex((scheme) => scheme.name === name);
    if (!now[identity]) return [name, part];
    const carry = (kind) => (value) => now[identity][kind][before[identity][kind].indexOf(value)] ?? value;
    const carried = structuredClone(part);
    for (const detail of Object.values(carried.step_details ?? {})) {
      detail.label = carry("labels")(detail.label);
      detail.error_category = carry("categories")(detail.error_category);
    }
    for (const edit of carried.edits ?? []) if (edit.step_index === null) edit.field = now[identity].final_answer_key;
    if (carried.label) carried.label = carry("options")(carried.label);
    if (carried.labels) carried.labels = carried.labels.map(carry("options"));
    return [now[identity].name, carried];
  }));
}
