// Connects the controls to the dialogue, and the dialogue to the views.

import { renderBelief, scrollToChanges } from "./belief.js";
import { onTurnSubmit } from "./composer.js";
import { copyAsCurl } from "./curl.js";
import { createScript, Dialogue } from "./dialogue.js";
import { getElement, runAndReport } from "./dom.js";
import { downloadCorpus } from "./download.js";
import { loadExamples, playExample, renderExamples, stopPlayback } from "./examples.js";
import { renderIntent } from "./intent.js";
import { createTemporaryModel, loadModels } from "./models.js";
import { renderPickers } from "./pickers.js";
import { bindSchemaEditor, loadSchemas, renderSchema, renderSchemaError, schemas } from "./schema-editor.js";
import { editSlot } from "./slot-editor.js";
import { renderSources } from "./slot-value.js";
import { loadDialogue, saveDialogue } from "./storage.js";
import { describeTurn, renderTranscript } from "./transcript.js";
import { renderUnsetSlots } from "./unset.js";

// A service with any other default was configured for a business, and the page opens on that model.
const BUNDLED_DEFAULT_MODEL = "multiwoz-hyst";

const main = document.querySelector("main");
let serviceModels;
// Moves to the last turn whenever `turnCount` changes.
let selectedTurnNumber = 0;
let turnCount = 0;
let pendingCount = 0;

const dialogue = new Dialogue(() => {
  const { turns } = dialogue.results[0];
  const hasCountChanged = turns.length !== turnCount;
  if (hasCountChanged) selectedTurnNumber = turnCount = turns.length;
  renderPage();
  if (hasCountChanged) scrollToLastTurn();
  getElement("live-region").textContent = describeTurn(turns[selectedTurnNumber - 1]);
  saveDialogue(dialogue);
});

const getColumns = () => dialogue.results.map(({ model, turns }) => ({ model, turn: turns[selectedTurnNumber - 1] }));

function renderPage() {
  const [{ model, turns }] = dialogue.results;
  const columns = getColumns();
  renderPickers(schemas, serviceModels, dialogue.models, selectModels);
  renderSchema(model);
  renderExamples(model, (example) => runAction(() => playExample(example, dialogue)));
  renderTranscript({ model, turns }, selectedTurnNumber, {
    onSelect: selectTurn,
    onCurl: ({ number }) => copyAsCurl(dialogue.script.id, model, turns.slice(0, number)),
  });
  renderIntent(columns[0], { onEdit: openSlotEditor, onCorrect: correctLabel });
  renderBelief(columns, { onEdit: openSlotEditor, onSelectAlternative: selectAlternative });
  renderUnsetSlots(columns[0], openSlotEditor);
  const appliedSteps = new Set(turns.flatMap(({ steps }) => steps));
  const skippedEdits = dialogue.script.steps.filter((step) => step.slot && !appliedSteps.has(step));
  getElement("skipped-edits").hidden = skippedEdits.length === 0;
  getElement("skipped-slots").textContent = [...new Set(skippedEdits.map(({ slot }) => slot))].join(", ");
  getElement("latest").hidden = selectedTurnNumber === turnCount;
  // Not `disabled`, which would drop the keyboard focus.
  getElement("undo").ariaDisabled = !dialogue.canUndo;
  getElement("restart").ariaDisabled = getElement("download").ariaDisabled = turnCount === 0;
}

function scrollToLastTurn() {
  const viewport = getElement("transcript-viewport");
  viewport.scrollTop = viewport.scrollHeight;
  scrollToChanges();
}

/** Stop any example, run `action` and report its error. Resolves to whether it succeeded. */
async function runAction(action, errorNode = getElement("error")) {
  stopPlayback();
  main.ariaBusy = ++pendingCount > 0;
  const isSuccessful = await runAndReport(errorNode, action);
  main.ariaBusy = --pendingCount > 0;
  return isSuccessful;
}

/** Return the model for `id`. If a schema's text is invalid, use `fallbackText` and pass the message to `onInvalid`. */
async function resolveModel(id, currentModels, onInvalid, fallbackText) {
  const schema = schemas.get(id);
  if (!schema) return serviceModels.get(id);
  const current = currentModels.find((model) => model.id === id);
  if (current?.schemaText === schema.text) return current;
  try {
    return await createTemporaryModel({ ...schema });
  } catch (error) {
    if (error.status !== 413 && error.status !== 422) throw error;
    // The service's advice for curl users does not apply to the editor.
    onInvalid(error.message.replace(/ With curl, .*/, ""));
    return current ?? createTemporaryModel({ ...schema, text: fallbackText ?? schema.starterText });
  }
}

/** Track the dialogue, or `saved`, with the models in `ids`. By default, reapply the current ones. */
async function activateModels(ids, saved) {
  let schemaError = "";
  const onInvalid = (message) => (schemaError = message);
  const getModels = (currentModels) =>
    Promise.all(
      (ids ?? currentModels.map(({ id }) => id)).map((id) => resolveModel(id, currentModels, onInvalid, saved?.schemaText)),
    );
  await dialogue.setModels(getModels, saved);
  renderSchemaError(schemaError);
}

async function selectModels(ids) {
  if (!(await runAction(() => activateModels(ids)))) renderPage();
}

function selectTurn(turnNumber) {
  stopPlayback();
  selectedTurnNumber = turnNumber;
  renderPage();
  scrollToChanges();
  getElement("state-title").focus();
}

async function correctLabel(step) {
  if (!(await runAction(() => dialogue.addCorrection(selectedTurnNumber, step)))) renderPage();
}

async function openSlotEditor(slot) {
  stopPlayback();
  await editSlot(getColumns()[0], slot, (turnNumber, value, signal) =>
    dialogue.addCorrection(turnNumber, { slot, value }, signal),
  );
  focusSlot(slot);
}

async function selectAlternative(slot, value) {
  const turnNumber = getColumns()[0].turn.slots.get(slot).turn;
  if (await runAction(() => dialogue.addCorrection(turnNumber, { slot, value }))) focusSlot(slot);
}

// Rendering has replaced the control that started the edit.
function focusSlot(slot) {
  for (const id of [`edit-slot-${slot}`, `set-slot-${slot}`, "state-title"]) {
    if (!main.contains(document.activeElement)) getElement(id)?.focus();
  }
}

function bindButton(id, action) {
  getElement(id).addEventListener("click", () => getElement(id).ariaDisabled !== "true" && action());
}

/** Until this succeeds the page accepts no input, so that nothing overwrites the saved dialogue. */
async function startPage(saved) {
  getElement("startup-failure").hidden = true;
  const isReady = await runAction(async () => {
    [serviceModels] = await Promise.all([loadModels(), loadExamples(), loadSchemas()]);
    const savedIds = (saved?.models ?? []).filter((id) => schemas.has(id) || serviceModels.has(id));
    const [defaultName] = serviceModels.keys();
    const [initialId] = defaultName === BUNDLED_DEFAULT_MODEL ? schemas.keys() : [defaultName];
    await activateModels(savedIds.length ? savedIds : [initialId], saved);
  }, getElement("start-error"));
  getElement("startup-failure").hidden = isReady;
  getElement("skip-restore").hidden = !saved?.script.steps.length;
  if (!isReady) return;
  main.hidden = false;
  scrollToLastTurn();
  // On a touch screen, the keyboard would cover the examples.
  if (matchMedia("(hover: hover)").matches) getElement("user").focus();
}

onTurnSubmit((utterances) => runAction(() => dialogue.addTurn(utterances)));
bindSchemaEditor(() => runAction(() => activateModels(), getElement("schema-error")));
bindButton("undo", () => runAction(() => dialogue.undo()));
bindButton("restart", () => runAction(() => dialogue.restart()));
bindButton("download", () => downloadCorpus(dialogue.script.id, dialogue.results[0]));
bindButton("latest", () => selectTurn(turnCount));
bindButton("retry", () => startPage(loadDialogue()));
bindButton("skip-restore", () => {
  const saved = loadDialogue();
  startPage({ ...saved, script: createScript(), history: [...saved.history, saved.script] });
});
for (const button of document.querySelectorAll("[data-close]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}
// Otherwise an export would include the page's sessions, and its models would accumulate.
addEventListener("pagehide", () => dialogue.dispose());
renderSources();
startPage(loadDialogue());
