// The dialogue: its steps, each model's results for them, and the undo history.
// Operations run one at a time, and one that fails or is aborted changes nothing.

import { applyLabelSteps } from "./labels.js";
import { createRandomId } from "./models.js";
import { Session } from "./session.js";

const MAX_HISTORY_LENGTH = 200;

export const createScript = (...steps) => ({ id: createRandomId(), steps });

/** `now` is fixed when the turn is typed, so that tracking it again gives the same dates. */
const createTurnStep = (utterances) => ({ said: { ...utterances, now: formatLocalTime(new Date()) } });

function formatLocalTime(date) {
  const offsetMs = -date.getTimezoneOffset() * 60_000;
  const offset = new Date(Math.abs(offsetMs)).toISOString().slice(11, 16);
  return `${new Date(date.getTime() + offsetMs).toISOString().slice(0, 19)}${offsetMs < 0 ? "-" : "+"}${offset}`;
}

export class Dialogue {
  script = createScript();
  /** The earlier scripts, oldest first. */
  history = [];
  /** `{model, turns}` for the selected model, then for the comparison model. */
  results = [];
  #sessions = [];
  #queue = Promise.resolve();
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  get models() {
    return this.results.map(({ model }) => model);
  }

  get canUndo() {
    return this.history.length > 0 || this.script.steps.length > 0;
  }

  /** Track the dialogue, or `saved`, with the models that `getModels(currentModels)` resolves to. */
  setModels(getModels, saved) {
    return this.#enqueue(async () => {
      const previousModels = this.models;
      const models = await getModels(previousModels);
      try {
        await this.#trackScript(saved?.script ?? this.script, { models });
        if (saved) this.history = saved.history;
      } finally {
        for (const model of [...previousModels, ...models]) if (!this.models.includes(model)) model.dispose();
      }
    });
  }

  /** If `extendsLastChange`, one undo reverts this turn together with the previous change. */
  addTurn(utterances, extendsLastChange = false) {
    const step = createTurnStep(utterances);
    const appendStep = ({ id, steps }) => (steps.length ? { id, steps: [...steps, step] } : createScript(step));
    return this.#updateScript(appendStep, { extendsLastChange });
  }

  restart(...turns) {
    return this.#updateScript(() => createScript(...turns.map(createTurnStep)));
  }

  /** Insert `newStep`, a `{slot, value}`, `{intent}` or `{acts}`, after a turn. Later turns are tracked again. */
  addCorrection(turnNumber, newStep, signal) {
    const insertStep = ({ id, steps }) => {
      // The service accepts an edit only in a session that has a turn.
      if (!steps.length) return createScript(createTurnStep({ user: "" }), newStep);
      const nextTurn = steps.filter((step) => step.said)[turnNumber];
      return { id, steps: steps.toSpliced(nextTurn ? steps.indexOf(nextTurn) : steps.length, 0, newStep) };
    };
    return this.#updateScript(insertStep, { newStep, signal });
  }

  undo() {
    return this.#enqueue(async () => {
      await this.#trackScript(this.history.at(-1) ?? { ...this.script, steps: this.script.steps.slice(0, -1) });
      this.history.pop();
    });
  }

  /** Delete the sessions and temporary models. The next operation creates them again. */
  dispose() {
    for (const session of this.#sessions) session.close();
    for (const model of this.models) model.dispose();
  }

  #updateScript(transform, options = {}) {
    return this.#enqueue(async () => {
      const previous = this.script;
      await this.#trackScript(transform(previous), options);
      if (!options.extendsLastChange) this.history = [...this.history, previous].slice(-MAX_HISTORY_LENGTH);
    });
  }

  #enqueue(operation) {
    const completion = this.#queue.then(operation).then(this.#onChange);
    this.#queue = completion.catch(() => {});
    return completion;
  }

  async #trackScript(script, { models = this.models, newStep, signal } = {}) {
    const previous = this.#sessions;
    this.#sessions = models.map((model) => previous.find((session) => session.model === model) ?? new Session(model));
    for (const session of previous) if (!this.#sessions.includes(session)) session.close();

    const results = [];
    for (const session of this.#sessions) {
      const { model } = session;
      // The comparison model gets no corrections, so that it shows its own predictions.
      const steps = script.steps.filter((step) => step.said || model === models[0]);
      const turns = await session.synchronize(steps.filter((step) => step.said || model.slots.has(step.slot)), newStep);
      results.push({ model, turns: applyLabelSteps(turns, steps, model) });
    }
    // After an abort, the next synchronization removes `newStep` from the session.
    signal?.throwIfAborted();
    Object.assign(this, { script, results });
  }
}
