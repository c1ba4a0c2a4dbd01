// The turns so far, each with what it changed and asked for.

import { createElement, getElement, setChildren } from "./dom.js";
import { findEvidence, highlightSpans } from "./evidence.js";

/** `selectedTurnNumber` is the turn whose state is displayed. */
export function renderTranscript({ model, turns }, selectedTurnNumber, { onSelect, onCurl }) {
  const evidence = findEvidence(turns);
  const items = turns.map((turn, index) => {
    const { number, said } = turn;
    const createUtterance = (speaker, name) =>
      createElement(
        "p",
        { class: `utterance ${speaker}` },
        createElement("span", { class: "visually-hidden" }, `${name}: `),
        said[speaker]
          ? createElement("bdi", {}, highlightSpans(said[speaker], evidence[index][speaker], model))
          : createElement("i", {}, "silence"),
      );
    const createControl = (name, attributes, text) =>
      createElement("button", { id: `${name}-${number}`, class: "text-button", ...attributes }, text);
    return createElement(
      "li",
      { "aria-current": number === selectedTurnNumber && "step" },
      createElement(
        "div",
        { class: "turn-toolbar" },
        createControl("turn", { title: "Show the state after this turn", onclick: () => onSelect(number) }, `Turn ${number}`),
        createControl("curl", { "aria-label": `Copy as curl: turn ${number}`, onclick: () => onCurl(turn) }, "Copy as curl"),
      ),
      said.system && createUtterance("system", "Assistant"),
      createUtterance("user", "User"),
      createElement("p", { class: "effects" }, createEffectChips(turn, turns[index - 1], model)),
    );
  });
  setChildren(getElement("transcript"), items);
  getElement("welcome").hidden = turns.length > 0;
}

function createEffectChips({ changed, requested, slots, intent, acts }, previousTurn, model) {
  const createChip = (slot, ...content) => createElement("span", { class: `chip ${model.getColorClass(slot)}` }, ...content);
  const createLabelChip = (kind, name) => createElement("span", { class: "chip" }, `${kind} `, createElement("b", {}, name));
  const chips = [
    ...(intent === (previousTurn?.intent ?? null) ? [] : [createLabelChip("intent", intent ?? "none")]),
    ...acts.map((act) => createLabelChip("act", act)),
    ...[...changed].map(([slot, { from, to }]) =>
      createChip(
        slot,
        `${slot} `,
        from && [createElement("del", { dir: "auto" }, from), " → "],
        to ? createElement("b", { dir: "auto" }, to) : "cleared",
        slots.get(slot)?.source === "edit" && " (edit)",
      ),
    ),
    ...requested.map((slot) => createChip(slot, "asks for ", createElement("b", {}, slot))),
  ];
  return chips.length ? chips : "No change";
}

/** What a turn did, as a sentence for a screen reader. */
export function describeTurn(turn) {
  if (!turn) return "The dialogue is empty.";
  const changes = [...turn.changed].map(([slot, { to }]) => `${slot} is ${to ?? "cleared"}`);
  const requests = turn.requested.map((slot) => `asks for ${slot}`);
  return `Turn ${turn.number}: ${[...(turn.intent ? [`intent is ${turn.intent}`] : []), ...changes, ...requests].join(", ") || "no change"}.`;
}
