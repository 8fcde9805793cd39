// Draws where a web agent acted, and zooms.

export function shape(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

// Waits for the image, since without a viewport the coordinates are in the image's own pixels.
export function drawMarks(image) {
  const frame = image.parentElement;
  const [viewport, bbox, point] = ["viewport", "bbox", "point"].map((name) => frame.dataset[name]?.trim().split(" ").map(Number));
  if (!(bbox || point) || !image.naturalWidth || frame.querySelector("svg")) return;
  const width = viewport?.[0] > 0 ? viewport[0] : image.naturalWidth;
  const height = (width * image.naturalHeight) / image.naturalWidth;
  const marks = shape("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true });
  if (bbox) {
    const [left, top, right, bottom] = bbox;
    marks.append(shape("rect", { x: left, y: top, width: Math.abs(right - left), height: Math.abs(bottom - top) }));
  }
  for (const r of point ? [width / 60, width / 500] : []) marks.append(shape("circle", { cx: point[0], cy: point[1], r }));
  frame.append(marks);
}

export function pointFilmstrip(root, step) {
  const strip = root.querySelector(".filmstrip");
  for (const frame of strip?.children ?? []) {
    frame.ariaCurrent = frame.dataset.goToStep === String(step) ? "true" : null;
    if (frame.ariaCurrent) strip.scrollLeft += frame.getBoundingClientRect().left - strip.getBoundingClientRect().left - strip.clientWidth / 2;
  }
}

export function zoomFrame(frame) {
  const open = document.querySelector(".trace-zoom");
  if (open) return open.close();
  if (!frame) return;
  const dialog = Object.assign(document.createElement("dialog"), { className: "trace-zoom", ariaLabel: frame.firstElementChild.alt });
  dialog.append(frame.cloneNode(true));
  dialog.addEventListener("close", () => dialog.remove());
  frame.closest(".trace").append(dialog);
  dialog.showModal();
}
