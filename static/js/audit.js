// A step's comment box is sent only while the step is marked, and that is what marks it.
const MOST_MARKED = 900; // the server takes 1,000 fields
const form = document.querySelector("#audit");

function update() {
  const boxes = [...document.querySelectorAll(".mark-wrong input")];
  for (const box of boxes) box.closest(".audit-step").querySelector("textarea").disabled = !box.checked;
  const count = boxes.filter((box) => box.checked).length;
  const text = count ? ngettext("%s step is marked.", "%s steps are marked.", count) : gettext("No step is marked.");
  form.querySelector("#marked").textContent = interpolate(text, [count]);
  const refusal = interpolate(gettext("Mark at most %s steps, and describe the rest here."), [MOST_MARKED]);
  form.elements.comment.setCustomValidity(count > MOST_MARKED ? refusal : "");
}

document.addEventListener("input", ({ target }) => {
  if (!target.closest(".audit-step")) return;
  update();
  form.dataset.unsaved = "yes";
  if (target.checked) target.closest(".audit-step").querySelector("textarea").focus();
});
update();
