// The intent, its missing slots and the user's acts, with the controls that correct them.

import { createElement, getElement, setChildren } from "./dom.js";
import { createBadge, formatPercent } from "./slot-value.js";

const ACTS = ["affirm", "negate", "request_alternative", "repeat", "handoff", "thank", "goodbye"];

export function renderIntent({ model, turn }, { onEdit, onCorrect }) {
  const createRow = (term, id, ...children) => [
    createElement("dt", {}, term),
    createElement("dd", { id, class: "line" }, children),
  ];
  const createMissingButton = (slot) =>
    createElement("button", { class: "chip", title: "Set this slot", onclick: () => onEdit(slot) }, slot);
  const createActButton = (act) => {
    const isActive = turn.acts.includes(act);
    const acts = ACTS.filter((other) => (other === act ? !isActive : turn.acts.includes(other)));
    const attributes = { id: `act-${act}`, class: "chip", "aria-pressed": String(isActive) };
    return createElement("button", { ...attributes, onclick: () => onCorrect({ acts }) }, act);
  };
  setChildren(
    getElement("intent-summary"),
    turn && model.intents.size > 0 && createRow("Intent", "intent-row", createIntentControls(model, turn, onCorrect)),
    turn?.intent &&
      createRow("Missing", "missing", turn.missing.length ? turn.missing.map(createMissingButton) : createElement("i", {}, "nothing")),
    turn && model.predictsActs && createRow("Acts", "acts", ACTS.map(createActButton)),
  );
}

function createIntentControls(model, turn, onCorrect) {
  const select = createElement(
    "select",
    { id: "intent", "aria-label": "Intent", onchange: () => onCorrect({ intent: select.value || null }) },
    new Option("none", ""),
    [...model.intents.keys()].map((name) => new Option(name, name)),
  );
  select.value = turn.intent ?? "";
  if (turn.isIntentCorrected) return [select, createBadge("edit")];
  const attributes = { class: "confidence", title: "Confidence" };
  return [select, turn.intent && createElement("span", attributes, formatPercent(turn.intentConfidence))];
}
