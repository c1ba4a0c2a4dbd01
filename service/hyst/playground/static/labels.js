// Corrections of the intent and the acts. The API edits only slots, so the page applies these itself.

/** Return `turns` with the `{intent}` and `{acts}` steps applied, and with `missing` for the resulting intent. */
export function applyLabelSteps(turns, steps, model) {
  const corrections = [];
  for (const step of steps) {
    if (step.said) corrections.push({});
    else if (step.acts || step.intent === null || model.intents.has(step.intent)) Object.assign(corrections.at(-1), step);
  }
  let override;
  return turns.map((turn, index) => {
    const { intent: correctedIntent, acts = turn.acts } = corrections[index];
    // A corrected intent lasts until the model predicts a change of intent.
    if (correctedIntent !== undefined) override = correctedIntent;
    else if (turn.intent !== turns[index - 1]?.intent) override = undefined;
    const intent = override === undefined ? turn.intent : override;
    const required = model.intents.get(intent)?.required ?? [];
    const missing = [...model.slots.keys()].filter((slot) => required.includes(slot) && !turn.slots.has(slot));
    return { ...turn, intent, acts, missing, isIntentCorrected: override !== undefined };
  });
}
