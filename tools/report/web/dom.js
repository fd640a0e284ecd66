// Builds elements. A string child always becomes a text node, so no name can turn into markup.

// `content` is an object of attributes, which may be left out, and then children. Attributes and
// children that are false or undefined are skipped, and lists of children are flattened.
function filled(node, classes, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.classList.add(...classes);
  for (const child of content.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

// `selector` is a tag and its classes: "div.card.wide".
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

export function refill(node, ...children) {
  node.replaceChildren();
  return filled(node, [], children);
}

export function pageData() {
  return JSON.parse(document.getElementById("data").textContent);
}
