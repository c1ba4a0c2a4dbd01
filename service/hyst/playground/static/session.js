// One model's session on the service, synchronized with the page's steps.
// A step is a turn, `{said}`, or an edit, `{slot, value}`. Steps are immutable and compared by identity.

import { buildUrl, deleteResource, requestJson } from "./api.js";
import { createRandomId } from "./models.js";

// The statuses of a write whose model may have been deleted.
const MISSING_MODEL_STATUSES = [404, 409, 412, 422];

/** Return the HTTP request that applies `step`. */
export const getStepRequest = (step, model) =>
  step.said
    ? { method: "POST", path: "turns", body: { ...step.said, model: model.name } }
    : { method: "PATCH", path: "state", body: { [step.slot]: step.value } };

export class Session {
  #id = null;
  #revision = null;
  /** `{step, belief}` for each step sent. `belief` is null for an edit that the model rejected. */
  #results = [];

  constructor(model) {
    this.model = model;
  }

  /**
   * Apply `steps`, and return each turn with the belief after its edits. A rejected edit is an error if it
   * is `newStep`. Any other was made under another schema, and is skipped.
   */
  async synchronize(steps, newStep) {
    try {
      await this.#applySteps(steps, newStep);
    } catch (error) {
      const isRestored = MISSING_MODEL_STATUSES.includes(error.status) && (await this.model.restoreIfDeleted());
      // 412 means that the session has expired, or took a write whose response was lost.
      if (!isRestored && error.status !== 412) throw error;
      this.close();
      await this.#applySteps(steps, newStep);
    }
    return this.#collectTurns();
  }

  close() {
    if (this.#id) deleteResource(buildUrl("sessions", this.#id));
    this.#id = this.#revision = null;
    this.#results = [];
  }

  async #applySteps(steps, newStep) {
    if (!this.#results.length || this.#results[0].step !== steps[0]) this.close();
    while (this.#results.some(({ step }, index) => step !== steps[index])) {
      await this.#sendWrite({ method: "POST", path: "undo" });
      this.#results.length = this.#results.findLastIndex(({ step }) => step.said);
    }
    for (const step of steps.slice(this.#results.length)) {
      const belief = await this.#sendWrite(getStepRequest(step, this.model)).catch((error) => {
        if (step.said || step === newStep || error.status !== 422) throw error;
        return null;
      });
      this.#results.push({ step, belief });
    }
  }

  async #sendWrite({ method, path, body }) {
    this.#id ??= `playground-${createRandomId()}`;
    const belief = await requestJson(method, buildUrl("sessions", this.#id, path), {
      body: JSON.stringify(body),
      headers: { "Content-Type": "application/json", ...(this.#revision && { "If-Match": `"${this.#revision}"` }) },
    });
    this.#revision = belief.revision;
    return belief;
  }

  #collectTurns() {
    const turns = [];
    for (const { step, belief } of this.#results.filter(({ belief }) => belief)) {
      if (step.said) {
        const { turn: number, requested, acts, intent, intent_confidence: intentConfidence } = belief;
        turns.push({ number, said: step.said, steps: [], changed: new Map(), requested, acts, intent, intentConfidence });
      }
      const turn = turns.at(-1);
      turn.steps.push(step);
      for (const [slot, change] of Object.entries(belief.changed)) turn.changed.set(slot, change);
      turn.state = belief.state;
      turn.slots = new Map(
        Object.entries(belief.state).map(([slot, value]) => [slot, { ...belief.slots[slot], value }]),
      );
    }
    return turns;
  }
}
