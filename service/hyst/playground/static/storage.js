// What the page keeps across a reload.

const DIALOGUE_KEY = "hyst-playground";
const FORMAT = 1;

/** `area` is "sessionStorage" or "localStorage". Even reading the property throws if storage is disabled. */
export function readItem(key, area = "sessionStorage") {
  try {
    return JSON.parse(window[area].getItem(key));
  } catch {
    return null;
  }
}

export function writeItem(key, value, area = "sessionStorage") {
  try {
    window[area].setItem(key, JSON.stringify(value));
  } catch {
    // Storage is full or disabled. The page works without it.
  }
}

export function saveDialogue({ script, history, models }) {
  // The history refers to steps by index, which stores each once and preserves their identity.
  const steps = [...new Set([script, ...history].flatMap(({ steps }) => steps))];
  const indexes = new Map(steps.map((step, index) => [step, index]));
  writeItem(DIALOGUE_KEY, {
    format: FORMAT,
    script,
    models: models.map(({ id }) => id),
    schemaText: models[0].schemaText,
    historySteps: steps.slice(script.steps.length),
    history: history.map(({ id, steps }) => ({ id, steps: steps.map((step) => indexes.get(step)) })),
  });
}

/** Return `{script, history, models, schemaText}`, or null if nothing is saved. */
export function loadDialogue() {
  const saved = readItem(DIALOGUE_KEY);
  if (saved?.format !== FORMAT) return null;
  const allSteps = [...saved.script.steps, ...(saved.historySteps ?? [])];
  const history = (saved.history ?? []).map(({ id, steps }) => ({ id, steps: steps.map((index) => allSteps[index]) }));
  return { ...saved, history };
}
