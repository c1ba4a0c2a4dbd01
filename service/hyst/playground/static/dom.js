// DOM construction. Strings only ever become text nodes and attribute values.

export const getElement = (id) => document.getElementById(id);

const flattenChildren = (children) => children.flat(Infinity).filter(Boolean);

/** `on…` attributes are listeners. Empty attributes and children are left out. */
export function createElement(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value) node.setAttribute(name, value);
  }
  node.append(...flattenChildren(children));
  return node;
}

/** Replace a node's children. The keyboard's focus moves to the new control with the same id. */
export function setChildren(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.id;
  node.replaceChildren(...flattenChildren(children));
  if (focused) getElement(focused)?.focus({ preventScroll: true });
}

/** Run an action, and show why it failed in `errorNode`. Resolves to whether it succeeded. */
export async function runAndReport(errorNode, action) {
  errorNode.textContent = "";
  try {
    await action();
    return true;
  } catch (error) {
    errorNode.textContent = error.message;
    errorNode.scrollIntoView({ block: "nearest" });
    return false;
  }
}

export const waitForClose = (dialog) =>
  new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
