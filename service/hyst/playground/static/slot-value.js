// One model's value for one slot, with its confidence, source and evidence.

import { createElement, getElement, setChildren } from "./dom.js";

const LOW_CONFIDENCE = 0.7;
const SPEAKERS = { user: "user", system: "assistant" };
const SOURCES = {
  jst: "The JST head chose it from the values seen in training.",
  ovst: "The OVST head took it from the dialogue, so it can be a value never seen before.",
  both: "Both of HyST's heads predicted it.",
  glad: "GLAD chose it from the values seen in training.",
  edit: "You set it. Only something said later can change it.",
};

export const formatPercent = (confidence) => (confidence < 0.005 ? "<1%" : `${Math.round(confidence * 100)}%`);
export const createBadge = (source) => createElement("span", { class: `source ${source}`, title: SOURCES[source] }, source);

export function renderSources() {
  const entries = Object.entries(SOURCES);
  setChildren(getElement("sources"), entries.map(([source, text]) => [createElement("dt", {}, createBadge(source)), createElement("dd", {}, text)]));
}

/** With `onSelectAlternative`, each alternative is a button that sets the slot to it. */
export function createValueCell({ model, turn }, slot, onSelectAlternative) {
  const slotValue = turn.slots.get(slot);
  const change = turn.changed.get(slot);
  const previousValue = change?.from && createElement("span", { class: "was" }, "was ", createElement("del", { dir: "auto" }, change.from));
  if (!slotValue) {
    const absence = change ? "cleared" : model.slots.has(slot) ? "not set" : "no such slot";
    return createElement("td", {}, createElement("div", { class: "line" }, createElement("i", {}, absence), previousValue));
  }
  const { value, items, confidence, source, evidence, alternatives } = slotValue;
  const createAlternative = (other) =>
    createElement(
      onSelectAlternative ? "button" : "span",
      { class: "alternative", ...(onSelectAlternative && { title: "Use this value", onclick: () => onSelectAlternative(other.value) }) },
      createElement("bdi", {}, other.value),
      ` (${formatPercent(other.confidence)})`,
    );
  return createElement(
    "td",
    {},
    createElement(
      "div",
      { class: "line" },
      createElement("b", { class: "value", dir: "auto" }, items?.map((item) => createElement("bdi", { class: "chip" }, item)) ?? value),
      previousValue || (change && createElement("span", { class: "new" }, "new")),
      createElement(
        "span",
        { class: confidence < LOW_CONFIDENCE ? "confidence low-confidence" : "confidence", title: "Confidence" },
        createElement("progress", { value: String(confidence), "aria-hidden": "true" }),
        createElement("span", {}, formatPercent(confidence)),
        createBadge(source),
      ),
    ),
    createElement(
      "div",
      { class: "line provenance" },
      createElement(
        "span",
        {},
        evidence && [`${SPEAKERS[evidence.speaker]}: `, createElement("q", { dir: "auto" }, evidence.text), " · "],
        `set on turn ${slotValue.turn}`,
      ),
      alternatives.length > 0 && createElement("span", { class: "alternatives" }, "or", alternatives.map(createAlternative)),
    ),
  );
}
