// Highlighting each value's evidence in the transcript. All offsets are in code points, as in the API.

import { createElement } from "./dom.js";

/** Return `{user, system}` for each turn: the spans that set a value on that turn or a later one. */
export function findEvidence(turns) {
  const spans = turns.map(() => ({ user: [], system: [] }));
  for (const turn of turns) {
    for (const slot of turn.changed.keys()) {
      const { speaker, text, start, end } = turn.slots.get(slot)?.evidence ?? {};
      if (!Number.isInteger(start)) continue;
      // The evidence can be in an earlier turn, such as an offer that is accepted later.
      const source = turns.slice(0, turn.number).findLast(({ said }) => sliceCodePoints(said[speaker] ?? "", start, end) === text);
      if (source) spans[source.number - 1][speaker].push({ start, end, slot });
    }
  }
  return spans;
}

const sliceCodePoints = (text, start, end) => [...text].slice(start, end).join("");

export function highlightSpans(text, spans, model) {
  const parts = [];
  let offset = 0;
  for (const { start, end, slot } of spans.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (start < offset) continue;
    const mark = createElement("mark", { class: model.getColorClass(slot), title: slot }, sliceCodePoints(text, start, end));
    parts.push(sliceCodePoints(text, offset, start), mark);
    offset = end;
  }
  return [...parts, sliceCodePoints(text, offset)];
}
