// Dropping files, and a progress bar while they are sent. Without this the form still works.
const form = document.querySelector("[data-upload]");
const zone = form.querySelector(".drop-zone");
const input = form.querySelector("input[type=file]");
const bar = form.querySelector("progress");
const alert = form.querySelector("[role=alert]");
const button = form.querySelector("button");

function show({ sending = false, problem = "" }) {
  bar.hidden = !sending;
  button.disabled = sending;
  alert.hidden = !problem;
  alert.textContent = problem;
}

zone.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
zone.addEventListener("dragleave", () => zone.classList.remove("over"));
zone.addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  input.files = event.dataTransfer.files;
  form.requestSubmit();
});
addEventListener("pageshow", () => show({}));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if ([...input.files].reduce((sum, file) => sum + file.size, 0) > Number(form.dataset.limit)) {
    show({ problem: form.dataset.tooLarge });
    return;
  }
  // Only XMLHttpRequest reports how much of an upload has been sent.
  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  request.setRequestHeader("X-Requested-With", "fetch");
  request.upload.addEventListener("progress", (sent) => (bar.value = sent.loaded / sent.total));
  request.addEventListener("loadend", () => {
    if (request.status === 201) location.assign(request.getResponseHeader("Location"));
    else if (request.status === 401) show({ problem: gettext("You are signed out. Reload the page and sign in.") });
    else if (request.status === 413) show({ problem: form.dataset.tooLarge });
    else if (request.getResponseHeader("Content-Type")?.startsWith("text/plain")) show({ problem: request.responseText });
    else show({ problem: gettext("The upload failed. Check your connection and try again. To send a folder or more than 500 files, pack them as a zip.") });
  });
  show({ sending: true });
  request.send(new FormData(form));
});
