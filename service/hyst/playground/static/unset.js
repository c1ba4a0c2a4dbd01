// The unset slots, each with a button that opens the slot editor.

import { createElement, getElement, setChildren } from "./dom.js";

const MAX_SLOTS_WITHOUT_FILTER = 40;
const filter = getElement("filter");

export function renderUnsetSlots({ model, turn }, onEdit) {
  const unset = [...model.slots.values()].filter(({ name }) => !turn?.slots.has(name));
  getElement("unset").querySelector("summary").textContent = `Unset slots (${unset.length})`;
  filter.hidden = model.slots.size <= MAX_SLOTS_WITHOUT_FILTER;

  const createButton = (slot) =>
    createElement(
      "button",
      {
        id: `set-slot-${slot}`,
        class: "chip",
        "aria-label": `Set ${slot}`,
        title: model.slots.get(slot).description,
        onclick: () => onEdit(slot),
      },
      model.splitSlotName(slot).shortName,
    );
  filter.oninput = () => {
    const words = filter.hidden ? [] : filter.value.toLowerCase().split(/\s+/);
    const matches = unset.filter((slot) => words.every((word) => `${slot.name} ${slot.description}`.toLowerCase().includes(word)));
    const groups = [...model.groupByDomain(matches.map(({ name }) => name))].map(([domain, names]) =>
      createElement("div", { class: model.getColorClass(names[0]) }, domain && createElement("h3", {}, domain), createElement("p", {}, names.map(createButton))),
    );
    setChildren(getElement("unset-slots"), groups.length ? groups : createElement("p", { class: "note" }, "There are none."));
  };
  filter.oninput();
}
