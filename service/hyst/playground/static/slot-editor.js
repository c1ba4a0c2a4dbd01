// The dialog that sets or clears one slot.

import { createElement, getElement, runAndReport, setChildren, waitForClose } from "./dom.js";

const PLACEHOLDERS = {
  boolean: "yes",
  count: "4",
  date: "2027-01-12",
  duration: "PT1H30M",
  email: "name@example.org",
  money: "67.50 GBP",
  number: "3.5",
  phone: "+447700900123",
  time: "09:30",
  time_range: "15:00/17:00",
};
const dialog = getElement("editor");
const input = getElement("value");
const turnSelect = getElement("edit-turn");
const errorNode = getElement("editor-error");

/** `saveEdit(turnNumber, value or null, signal)` applies the edit. Resolves when the dialog closes. */
export async function editSlot({ model, turn }, slot, saveEdit) {
  const { description, type, multiple } = model.slots.get(slot);
  const current = turn?.slots.get(slot);
  getElement("editor-title").textContent = slot;
  getElement("editor-note").textContent = description;
  getElement("value-format").textContent = multiple ? `${type} items, separated by |` : type;
  getElement("clear").hidden = !current;
  input.value = current?.value ?? "";
  input.placeholder = PLACEHOLDERS[type] ?? "";
  setChildren(input.list);
  const turnCount = turn?.number ?? 1;
  setChildren(turnSelect, Array.from({ length: turnCount }, (_, index) => new Option(index + 1)));
  // A wrong value is wrong from the turn that set it, so every label from that turn needs the correction.
  turnSelect.value = current?.turn ?? turnCount;
  turnSelect.parentElement.hidden = turnCount === 1;

  const controller = new AbortController();
  let isSaving = false;
  const submitValue = async (value) => {
    if (isSaving) return;
    isSaving = true;
    errorNode.textContent = "";
    try {
      await saveEdit(Number(turnSelect.value), value, controller.signal);
      dialog.close();
    } catch (error) {
      if (!controller.signal.aborted) errorNode.textContent = error.message;
    }
    isSaving = false;
  };
  // Not the `close` event, which is dispatched in a later task.
  dialog.oncancel = getElement("cancel-edit").onclick = () => controller.abort();
  getElement("clear").onclick = () => submitValue(null);
  input.form.onsubmit = (event) => {
    event.preventDefault();
    submitValue(input.value.trim() || null);
  };

  const closed = waitForClose(dialog);
  dialog.showModal();
  input.select();
  await runAndReport(errorNode, async () => {
    const values = new Set([...(await model.fetchKnownValues(slot)), "dontcare"]);
    setChildren(input.list, [...values].map((value) => createElement("option", { value })));
  });
  await closed;
}
