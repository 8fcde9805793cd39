// What the labeling page says when a request did not go through.
import { button, el } from "./dom.js";
import { SIGNED_OUT } from "./requests.js";

export const choose = (text, onclick) => button("", onclick, text);

// An empty text hides the box. The same text again changes nothing, so it is not read out twice.
export function showAlert(box, text, ...choices) {
  box.hidden = !text;
  if (box.firstChild?.textContent !== text) box.replaceChildren(el("span", {}, text), ...choices.filter(Boolean));
}

export function signInLink({ status }, href) {
  return SIGNED_OUT.includes(status) && el("a", { className: "btn small", href, target: "_blank" }, gettext("Sign in"));
}

export function explain({ status, refusal }) {
  const known = {
    0: gettext("There is no connection to the server. Your work is kept in this browser."),
    401: gettext("You are signed out. Your work is kept. Sign in, then come back to this tab."),
    403: gettext("The server did not allow this. Your work is kept. Sign in again, then come back to this tab."),
    404: gettext("This trace was removed, or you are no longer in this project. Your work on it cannot be saved."),
    413: gettext("Your answer is too large to send. Shorten or reset one of your longest edits or notes."),
  };
  return known[status] ?? (refusal || gettext("The server had a problem. Your work is kept in this browser."));
}

export function explainConflict({ stage }) {
  const happened = {
    submitted: gettext("This trace was submitted or changed in another tab or on another computer."),
    returned: gettext("This trace was sent back to you, or changed in another tab."),
  };
  const first = happened[stage] ?? gettext("This trace was changed in another tab or on another computer.");
  return `${first} ${gettext("What you see here is not saved. Choose which version to keep.")}`;
}
