// Builds elements. Strings only ever become text nodes, so nothing from the input can be markup.
// The scripts are joined into one module, and share their top-level names.

const hiddenCharacters = /[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}]/gu;

// inert spells out the characters that would hide text or reorder it.
function inert(text) {
  return String(text).replace(hiddenCharacters, (c) => `\\u${c.codePointAt(0).toString(16).padStart(4, "0")}`);
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;

// fill replaces an element's children. They may be nested in arrays, and absent ones are skipped.
function fill(element, ...children) {
  const all = document.createDocumentFragment();
  for (const child of children.flat(Infinity).filter(isPresent)) all.append(child instanceof Node ? child : inert(child));
  element.replaceChildren(all);
  return element;
}

function configure(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (!isPresent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value); // The page's policy forbids style attributes.
    else if (name === "class") element.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else element.setAttribute(name, inert(value));
  }
  return fill(element, children);
}

const el = (tag, attributes = {}, ...children) => configure(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => configure(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// onWidth calls draw once the element is laid out, and again whenever its width changes.
function onWidth(element, draw) {
  let drawn = 0;
  new ResizeObserver(() => {
    if (element.clientWidth && element.clientWidth !== drawn) draw((drawn = element.clientWidth));
  }).observe(element);
  return element;
}

const range = (length) => Array.from({ length }, (_, i) => i);
const largest = (values, least = 0) => values.reduce((a, b) => (b > a ? b : a), least);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
