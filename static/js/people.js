// Before a list of people or teams is saved, say who is being taken off it.

const form = document.querySelector("form[data-confirm-removals]");

form.addEventListener("change", () => {
  const removed = [...form.querySelectorAll("[type=checkbox]")].filter((box) => box.defaultChecked && !box.checked);
  const names = removed.map((box) => box.labels[0].textContent.trim()).join(", ");
  const question = gettext("Remove %s: %s? Anyone who loses a project this way gives back their unfinished traces in it.");
  if (removed.length) form.dataset.confirm = interpolate(question, [removed.length, names]);
  else delete form.dataset.confirm;
});
