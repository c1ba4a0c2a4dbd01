// The dialogue up to a turn, as curl commands for a POSIX shell.

import { hasKey } from "./api-key.js";
import { buildUrl } from "./api.js";
import { getElement } from "./dom.js";
import { getStepRequest } from "./session.js";

const quoteArgument = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// A terminal interprets control characters, and bidirectional controls can hide text.
const escapeControls = (json) =>
  json.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

function formatCommand(sessionId, { method, path, body }, isLast) {
  const url = buildUrl("sessions", sessionId, ...(path ? [path] : []));
  return [
    `curl ${isLast ? "-sS" : "-fsS -o /dev/null"} -X ${method} ${quoteArgument(url)}`,
    ...(hasKey() ? ['-H "Authorization: Bearer $HYST_API_KEY"'] : []),
    ...(body ? [`-d ${quoteArgument(escapeControls(JSON.stringify(body)))}`] : []),
  ].join(" \\\n  ");
}

/** The commands reset a separate session first, so their output never depends on earlier commands. */
export async function copyAsCurl(scriptId, model, turns) {
  const requests = [{ method: "DELETE" }, ...turns.flatMap(({ steps }) => steps.map((step) => getStepRequest(step, model)))];
  const text = requests
    .map((request, index) => formatCommand(`curl-${scriptId}`, request, index === requests.length - 1))
    .join(" &&\n");
  getElement("curl-title").textContent = `Turn ${turns.length} as curl`;
  getElement("curl-note").textContent = [
    "It replays the turns and slot edits up to this turn in a separate session, and prints the last response.",
    model.schemaText ? "The model name is valid until you change the schema or leave this page." : "",
    hasKey() ? "Set HYST_API_KEY in your shell: the key is never copied." : "",
  ].join(" ");
  getElement("command").textContent = text;
  getElement("copied").textContent = "";
  getElement("curl").showModal();
  try {
    await navigator.clipboard.writeText(text);
    getElement("copied").textContent = "Copied to the clipboard.";
  } catch {
    // The Clipboard API is available only over HTTPS and on localhost.
    getSelection().selectAllChildren(getElement("command"));
    getElement("copied").textContent = "Copy the selected text.";
  }
}
