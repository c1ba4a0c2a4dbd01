// The service's models, and the temporary models that the page stores for its schemas.

import { buildUrl, deleteResource, requestJson } from "./api.js";

const COLOR_COUNT = 6;
// The timestamp orders temporary models by age. No other model is ever replaced or deleted.
const TEMPORARY_NAME_PATTERN = /^hyst-playground-\d{13}-[0-9a-z]{13}$/;
const MAX_TEMPORARY_MODELS = 20;

// `crypto.randomUUID` is unavailable over plain HTTP.
export const createRandomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36).padStart(13, "0");

class Model {
  #knownValues;
  #hasDomains;
  #domains;

  constructor({ name, slots, intents, stored }) {
    this.name = name;
    /** The value in the model picker, and the text on the page. */
    this.id = this.title = name;
    // Maps, because a slot or an intent may be named "constructor".
    this.slots = new Map(slots.map((slot) => [slot.name, slot]));
    this.intents = new Map(intents.map((intent) => [intent.name, intent]));
    // A format 1 model predicts no acts, so its empty lists are not labels.
    this.predictsActs = stored || intents.length > 0;
    this.#hasDomains = slots.every((slot) => slot.name.includes("-"));
    this.#domains = [...this.groupByDomain(this.slots.keys()).keys()];
  }

  /** Split `hotel-area` into `hotel` and `area`, if every slot of the model has such a prefix. */
  splitSlotName(name) {
    const index = this.#hasDomains ? name.indexOf("-") : -1;
    return { domain: name.slice(0, Math.max(index, 0)), shortName: name.slice(index + 1) || name };
  }

  groupByDomain(names) {
    return Map.groupBy(names, (name) => this.splitSlotName(name).domain);
  }

  getColorClass(slot) {
    const index = this.#domains.indexOf(this.splitSlotName(slot).domain);
    return `domain-${index < 0 ? COLOR_COUNT - 1 : index % COLOR_COUNT}`;
  }

  async fetchKnownValues(slot) {
    this.#knownValues ??= (await requestJson("GET", buildUrl("models", this.name))).values;
    return this.#knownValues[slot];
  }

  /** Store the model again if it is temporary and was deleted. Return whether it was stored. */
  async restoreIfDeleted() {
    return false;
  }

  dispose() {}
}

class TemporaryModel extends Model {
  constructor(info, { id, title, text }) {
    super(info);
    Object.assign(this, { id, title, schemaText: text, notes: info.notes ?? [], knownValues: info.values });
  }

  async fetchKnownValues(slot) {
    return this.knownValues[slot];
  }

  async restoreIfDeleted() {
    try {
      await putSchema(this.name, this.schemaText);
      return true;
    } catch (error) {
      if (error.status === 412) return false;
      throw error;
    }
  }

  dispose() {
    deleteResource(buildUrl("models", this.name));
  }
}

const listModels = async () => (await requestJson("GET", buildUrl("models"))).models;

async function putSchema(name, text) {
  const info = await requestJson("PUT", buildUrl("models", name), {
    body: text,
    headers: { "If-None-Match": "*" },
  });
  deleteOldestModels(name).catch(() => {});
  return info;
}

/** A tab that crashes cannot delete its model, and stored models never expire. */
async function deleteOldestModels(retainedName) {
  const names = (await listModels())
    .filter(({ name, stored }) => stored && name !== retainedName && TEMPORARY_NAME_PATTERN.test(name))
    .map(({ name }) => name);
  for (const name of names.sort().slice(0, 1 - MAX_TEMPORARY_MODELS)) deleteResource(buildUrl("models", name));
}

/** Store `schema`, an `{id, title, text}`, under a new name. */
export async function createTemporaryModel(schema) {
  const info = await putSchema(`hyst-playground-${Date.now()}-${createRandomId()}`, schema.text);
  return new TemporaryModel(info, schema);
}

/** Return the service's models by name, the default first, without temporary models. */
export async function loadModels() {
  const models = (await listModels()).filter(({ name }) => !TEMPORARY_NAME_PATTERN.test(name));
  return new Map(models.map((info) => [info.name, new Model(info)]));
}
