// The selects for the model and for the comparison model.

import { createElement, getElement, setChildren } from "./dom.js";

const modelSelect = getElement("model");
const comparisonSelect = getElement("comparison-model");

const createOptions = (items) => items.map(({ id, title }) => new Option(title, id));

/** `onSelect` gets the ids of one or two models. */
export function renderPickers(schemas, serviceModels, [model, comparisonModel], onSelect) {
  const otherModels = [...serviceModels.values()].filter(({ id }) => id !== model.id);
  setChildren(
    modelSelect,
    createElement("optgroup", { label: "Editable schemas" }, createOptions([...schemas.values()])),
    createElement("optgroup", { label: "Models of this service" }, createOptions([...serviceModels.values()])),
  );
  setChildren(comparisonSelect, new Option("none", ""), createOptions(otherModels));
  modelSelect.value = model.id;
  comparisonSelect.value = comparisonModel?.id ?? "";
  getElement("pickers").hidden = false;
  getElement("comparison-picker").hidden = otherModels.length === 0;

  modelSelect.onchange = comparisonSelect.onchange = () => {
    // Selecting the comparison model as the first swaps the two.
    const comparisonId = comparisonSelect.value === modelSelect.value ? model.id : comparisonSelect.value;
    onSelect([modelSelect.value, ...(serviceModels.has(comparisonId) ? [comparisonId] : [])]);
  };
}
