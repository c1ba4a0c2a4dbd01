// The state after one turn: a table for each domain, with a column for each model.

import { createElement, getElement, setChildren } from "./dom.js";
import { createValueCell } from "./slot-value.js";

/** `columns` is one or two of `{model, turn}`, with no `turn` before the first. */
export function renderBelief(columns, actions) {
  const [{ model, turn }] = columns;
  // A slot that this turn cleared keeps its row.
  const slots = new Set(columns.flatMap(({ turn }) => (turn ? [...turn.slots.keys(), ...turn.changed.keys()] : [])));
  const tables = [...model.groupByDomain(slots)].map(([domain, names]) =>
    createTable(domain || "slots", model.getColorClass(names[0]), columns, names.map((slot) => createRow(columns, slot, actions))),
  );
  const empty = createElement("p", { class: "empty" }, turn ? "No slot is set." : "Values appear here as the dialogue gives them.");
  setChildren(getElement("belief"), tables.length ? tables : empty, turn && createRequestsTable(columns));
  getElement("state-title").textContent = turn ? `State after turn ${turn.number}` : "State";
  getElement("agreement").textContent = turn && columns.length > 1 ? describeAgreement(columns, slots) : "";
  getElement("state").classList.toggle("compared", columns.length > 1);
}

/** Scroll the state pane, never the page, to the selected turn's changes. */
export function scrollToChanges() {
  const paneBody = getElement("belief").parentElement;
  const row = [...paneBody.querySelectorAll("tr.changed, table.requests")].at(-1);
  if (!row) return;
  const [pane, target] = [paneBody, row].map((node) => node.getBoundingClientRect());
  const margin = target.height;
  paneBody.scrollTop += Math.max(target.bottom + margin - pane.bottom, 0) + Math.min(target.top - margin - pane.top, 0);
}

function createTable(title, colorClass, columns, rows) {
  const names = columns.map(({ model }) =>
    createElement("th", { scope: "col" }, createElement("span", { class: columns.length < 2 && "visually-hidden" }, model.title)),
  );
  return createElement(
    "table",
    { class: colorClass, "aria-label": title },
    createElement("thead", {}, createElement("tr", {}, createElement("th", { scope: "col" }, title), names)),
    createElement("tbody", {}, rows),
  );
}

function createRow(columns, slot, { onEdit, onSelectAlternative }) {
  const [{ model, turn }] = columns;
  const { shortName } = model.splitSlotName(slot);
  // A narrow column wraps a name after an underscore, not inside a word.
  const label = createElement("span", {}, shortName.split(/(?<=_)/).map((part) => [part, createElement("wbr")]));
  const isDifferent = hasDifference(columns, slot);
  const buttonAttributes = { id: `edit-slot-${slot}`, class: "text-button edit", "aria-label": `Edit ${slot}`, onclick: () => onEdit(slot) };
  return createElement(
    "tr",
    { class: turn.changed.has(slot) && "changed", "data-slot": slot },
    createElement(
      "th",
      { scope: "row", title: model.slots.get(slot)?.description },
      model.slots.has(slot) ? createElement("button", buttonAttributes, label) : label,
      createElement("span", { class: "slot-type" }, model.slots.get(slot)?.type),
      isDifferent && createElement("span", { class: "differs" }, "differs"),
    ),
    columns.map((column, index) => createValueCell(column, slot, index === 0 && ((value) => onSelectAlternative(slot, value)))),
  );
}

function createRequestsTable(columns) {
  if (!columns.some(({ turn }) => turn.requested.length)) return null;
  const cells = columns.map(({ model, turn }) => {
    const chips = turn.requested.map((slot) => createElement("b", { class: `chip ${model.getColorClass(slot)}` }, slot));
    return createElement("td", {}, createElement("div", { class: "line" }, chips.length ? chips : createElement("i", {}, "nothing")));
  });
  return createTable("requests", "requests", columns, createElement("tr", {}, createElement("th", { scope: "row" }, "asks for"), cells));
}

// As in scoring, letter case alone is no difference.
const hasDifference = (columns, slot) => new Set(columns.map(({ turn }) => turn.slots.get(slot)?.value.toLowerCase())).size > 1;

function describeAgreement(columns, slots) {
  const count = [...slots].filter((slot) => hasDifference(columns, slot)).length;
  return count ? `${count} ${count === 1 ? "slot differs" : "slots differ"}` : "The states agree";
}
