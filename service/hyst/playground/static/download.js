// Downloads of the schema and of the corrected dialogues.

import { createElement } from "./dom.js";
import { createRandomId } from "./models.js";
import { readItem, writeItem } from "./storage.js";

const CORPUS_FORMAT = 2;
const CORPUS_KEY = "hyst-playground-corpus";
const REVOKE_DELAY_MS = 60_000;

/** `{modelId, scriptId, id, turns}` for each dialogue that this tab has downloaded. */
let entries = readItem(CORPUS_KEY) ?? [];

export function downloadFile(fileName, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  createElement("a", { href, download: fileName }).click();
  // Some browsers read the blob only after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_DELAY_MS);
}

/** Add the dialogue to the model's corpus, replacing its earlier version, and download the whole corpus. */
export function downloadCorpus(scriptId, { model, turns }) {
  // `requested` is not labelled: the page cannot correct it, so it would teach the model its own errors.
  const labelledTurns = turns.map(({ said, state, intent, acts }) => ({
    ...said,
    state,
    ...(model.intents.size > 0 && { intent }),
    ...(model.predictsActs && { acts }),
  }));
  entries = entries.filter((entry) => entry.modelId !== model.id || entry.scriptId !== scriptId);
  entries.push({ modelId: model.id, scriptId, id: `playground-${createRandomId()}`, turns: labelledTurns });
  writeItem(CORPUS_KEY, entries);
  const lines = entries
    .filter(({ modelId }) => modelId === model.id)
    .map(({ id, turns }) => ({ format: CORPUS_FORMAT, id, turns: turns.map((turn) => removeUnknownLabels(turn, model)) }));
  downloadFile(`${model.title}-dialogues.jsonl`, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

/** The schema may have lost a slot or an intent since the turn was labelled. */
const removeUnknownLabels = (turn, model) => ({
  ...turn,
  state: Object.fromEntries(Object.entries(turn.state).filter(([slot]) => model.slots.has(slot))),
  intent: turn.intent === null || model.intents.has(turn.intent) ? turn.intent : undefined,
});
