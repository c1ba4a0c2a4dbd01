// The API key: requested after a 401, and held in memory only.

import { getElement, waitForClose } from "./dom.js";

const dialog = getElement("access");
const input = getElement("key");
let key = "";

export const hasKey = () => key !== "";

export function getAuthorizationHeaders() {
  // A header is bytes, and the service compares the key's UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key));
  return key ? { Authorization: `Bearer ${bytes}` } : {};
}

/** Resolves to whether a key was given. `detail` is why the last one was refused. */
export async function promptForKey(detail) {
  getElement("key-error").textContent = key ? detail : "";
  dialog.returnValue = "";
  dialog.showModal();
  await waitForClose(dialog);
  return dialog.returnValue === "submitted";
}

input.form.addEventListener("submit", (event) => {
  event.preventDefault();
  key = input.value.trim();
  input.value = "";
  dialog.close("submitted");
});
