// The form in which a turn is typed.

import { getElement } from "./dom.js";

const system = getElement("system");
const user = getElement("user");

/** `sendTurn(utterances)` resolves to whether the turn was accepted. If not, the inputs keep their text. */
export function onTurnSubmit(sendTurn) {
  let isSending = false;
  user.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const submittedTexts = new Map([system, user].map((input) => [input, input.value]));
    const utterances = { ...(system.value.trim() && { system: system.value.trim() }), user: user.value.trim() };
    // Enter after the assistant's line moves the focus. A second Enter sends a silent turn.
    const isIncomplete = !utterances.user && (!utterances.system || document.activeElement === system);
    user.focus();
    if (isSending || isIncomplete) return;
    isSending = true;
    if (await sendTurn(utterances)) {
      // Text typed during the request is kept for the next turn.
      for (const [input, text] of submittedTexts) if (input.value.startsWith(text)) input.value = input.value.slice(text.length);
      user.scrollIntoView({ block: "nearest" });
    }
    isSending = false;
  });
}
