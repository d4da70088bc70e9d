// Builds the page from nodes. Strings become text nodes, so no label or message is ever markup.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function byId(id) {
  return document.getElementById(id);
}
