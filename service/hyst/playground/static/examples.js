// Playing the example dialogues, a turn at a time.

import { buildUrl, requestJson } from "./api.js";
import { createElement, getElement, setChildren } from "./dom.js";

const TURN_INTERVAL_MS = 1100;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

let examples = [];
let activePlayback = null;

export async function loadExamples() {
  ({ examples } = await requestJson("GET", buildUrl("playground", "examples.json")));
}

export function renderExamples(model, onPlay) {
  const buttons = examples
    .filter(({ slots }) => slots.every((slot) => model.slots.has(slot)))
    .map((example, index) =>
      createElement("button", { id: `example-${index}`, title: example.note, onclick: () => onPlay(example) }, example.title),
    );
  setChildren(getElement("examples"), buttons);
}

/** The whole example is one entry in the undo history. */
export async function playExample({ turns: [first, ...rest] }, dialogue) {
  const playback = (activePlayback = Symbol());
  await dialogue.restart(first);
  for (const utterances of rest) {
    if (!reducedMotion.matches) await new Promise((resolve) => setTimeout(resolve, TURN_INTERVAL_MS));
    if (activePlayback !== playback) return;
    await dialogue.addTurn(utterances, true);
  }
}

export function stopPlayback() {
  activePlayback = null;
}
