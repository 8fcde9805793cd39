// The bar below the trace table: counts the selection, and shows the chosen action's own fields.
const form = document.querySelector("#bulk");
const filters = document.querySelector("#filters");
const typedFilters = () => String(new URLSearchParams(new FormData(filters)));
// After Back or a reload, browsers restore what was typed, which is not what the table shows.
filters.reset();
const appliedFilters = typedFilters();
let matching;

async function countMatching() {
  matching = gettext("Counting…");
  const response = await fetch(form.dataset.count, { headers: { "X-Requested-With": "fetch" } }).catch(() => null);
  matching = response?.ok ? await response.text() : gettext("All matching traces selected");
  update();
}

function update() {
  const { action, everything } = form.elements;
  for (const field of form.querySelectorAll("[data-actions]")) {
    field.hidden = !field.dataset.actions.split(" ").includes(action.value);
  }
  if (everything.checked && !matching) countMatching();
  const ticked = form.querySelectorAll("[name=traces]:checked").length;
  const unapplied = everything.checked && typedFilters() !== appliedFilters;
  const selected = everything.checked ? matching : interpolate(ngettext("%s selected", "%s selected", ticked), [ticked]);
  form.querySelector(".bulk-count").textContent = unapplied ? gettext("You changed the filter. Press Filter first.") : selected;
  form.querySelector(".bulk-bar button").disabled = unapplied || (!ticked && !everything.checked);
}

if (form) {
  // On the window, and so after the page's own handler, which ticks the rows for "select all".
  for (const name of ["change", "input", "pageshow"]) window.addEventListener(name, update);
  update();
}
