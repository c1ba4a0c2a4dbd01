// The schema pane. Each starter schema has its own text, which is saved on every input event.

import { buildUrl, sendRequest } from "./api.js";
import { createElement, getElement, setChildren } from "./dom.js";
import { downloadFile } from "./download.js";
import { readItem, writeItem } from "./storage.js";

const STARTER_NAMES = ["bakery", "recording-studio", "window-cleaner", "my-business"];
const textarea = getElement("schema-text");
const errorNode = getElement("schema-error");

/** By id: `{id, title, starterText, text, textBeforeReset}`. */
export const schemas = new Map();
let activeModel;

const getActiveSchema = () => schemas.get(activeModel.id);
const getStorageKey = (id) => `hyst-playground-${id}`;

export async function loadSchemas() {
  const loadSchema = async (title) => {
    const starterText = await (await sendRequest("GET", buildUrl("playground", `${title}.yaml`))).text();
    // A model name cannot contain a control character, so this id is never a model's.
    const id = `\tschema-${title}`;
    const saved = readItem(getStorageKey(id)) ?? readItem(getStorageKey(id), "localStorage");
    return { id, title, starterText, text: starterText, ...saved };
  };
  for (const schema of await Promise.all(STARTER_NAMES.map(loadSchema))) schemas.set(schema.id, schema);
}

function updateSchema(changes) {
  const { id, text, textBeforeReset } = Object.assign(getActiveSchema(), changes);
  // sessionStorage isolates this tab from edits in another. localStorage outlives the tab.
  for (const area of ["sessionStorage", "localStorage"]) writeItem(getStorageKey(id), { text, textBeforeReset }, area);
  renderSchema(activeModel);
}

export function renderSchema(model) {
  if (model.id !== activeModel?.id) renderSchemaError("");
  activeModel = model;
  const schema = getActiveSchema();
  getElement("schema").hidden = !schema;
  if (!schema) return;
  // Assigning an equal value would move the caret and clear the browser's undo stack.
  if (textarea.value !== schema.text) textarea.value = schema.text;
  const isApplied = schema.text === model.schemaText;
  const isOriginal = schema.text === schema.starterText;
  getElement("schema-status").textContent = isApplied
    ? `Applied. Slots: ${model.slots.size}. Intents: ${model.intents.size}.`
    : "Not applied. The dialogue uses the last valid schema.";
  setChildren(getElement("schema-notes"), model.notes.map((note) => createElement("li", {}, note)));
  getElement("apply-schema").ariaDisabled = isApplied;
  getElement("reset-schema").hidden = isOriginal && !schema.textBeforeReset;
  getElement("reset-schema").textContent = isOriginal ? "Restore my edits" : "Reset";
}

export function renderSchemaError(message) {
  const lineNumber = Number(message.match(/\bline (\d+)/)?.[1]);
  const button = createElement("button", { onclick: () => selectLine(lineNumber) }, `Go to line ${lineNumber}`);
  setChildren(errorNode, message, lineNumber && button);
  textarea.ariaInvalid = message !== "";
  if (message) getElement("schema-details").open = true;
}

function selectLine(lineNumber) {
  const lines = textarea.value.split("\n");
  const end = lines.slice(0, lineNumber).join("\n").length;
  const start = end - (lines[lineNumber - 1]?.length ?? 0);
  // Focusing scrolls to a collapsed selection only.
  textarea.setSelectionRange(start, start);
  textarea.focus();
  textarea.setSelectionRange(start, end);
}

/** `applySchema()` is called on Apply, on Ctrl+Enter, and when the changed text loses focus. */
export function bindSchemaEditor(applySchema) {
  textarea.oninput = () => updateSchema({ text: textarea.value });
  getElement("apply-schema").onclick = applySchema;
  // Rendering replaces buttons, so applying during the press that took the focus would lose its click.
  let pointerRelease = Promise.withResolvers();
  pointerRelease.resolve();
  addEventListener("pointerdown", () => (pointerRelease = Promise.withResolvers()));
  for (const type of ["pointerup", "pointercancel", "keydown"]) {
    addEventListener(type, () => setTimeout(pointerRelease.resolve));
  }
  textarea.onchange = () => pointerRelease.promise.then(applySchema);
  textarea.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) applySchema();
  };
  getElement("reset-schema").onclick = () => {
    const { text, starterText, textBeforeReset } = getActiveSchema();
    updateSchema(text === starterText ? { text: textBeforeReset } : { text: starterText, textBeforeReset: text });
    applySchema();
  };
  getElement("download-schema").onclick = () => {
    const { title, text } = getActiveSchema();
    downloadFile(`${title}.${/^\s*[[{]/.test(text) ? "json" : "yaml"}`, text);
  };
  // In the single-column layout the pane starts collapsed, so that the dialogue is on the first screen.
  const wideLayout = matchMedia("(min-width: 62rem) and (min-height: 30rem)");
  wideLayout.onchange = () => (getElement("schema-details").open ||= wideLayout.matches);
  wideLayout.onchange();
}
