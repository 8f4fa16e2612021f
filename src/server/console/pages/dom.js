// Elements, built without markup: a string is only ever a text node or an attribute's value.

// Control characters, and those that are invisible or reorder their neighbours.
const HIDDEN = /([\p{Cc}\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff])/gu;

function escaped(character) {
  const code = character.charCodeAt(0).toString(16);
  const numbered = code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  return { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[character] ?? numbered;
}

export const printable = (text) => text.replace(HIDDEN, escaped);

// Printable, and at most `length` characters long.
export function clipped(text, length) {
  const characters = [...printable(text)];
  return characters.length > length
    ? `${characters.slice(0, length - 1).join("")}…`
    : characters.join("");
}

const present = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false);

function build(namespace, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  if (classes.length > 0) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

// h("a.button", { href, onclick }, children…). The attributes may be left out. Children that are
// null or false are skipped.
export const h = (selector, ...children) =>
  build("http://www.w3.org/1999/xhtml", selector, children);
export const svg = (selector, ...children) =>
  build("http://www.w3.org/2000/svg", selector, children);

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of present(children)) element.append(child);
  return element;
}

// A cell's value or a name, as it is: its spaces kept, and what cannot be seen spelled out.
export function data(text) {
  if (text === null) return h("span.null", "NULL");
  const pieces = text.split(HIDDEN);
  return h(
    "bdi.data",
    pieces.map((piece, i) => (i % 2 ? h("span.escape", escaped(piece)) : piece)),
  );
}

// A message, with its line ends as line ends.
export const lines = (text) => text.split("\n").map((line, i) => [i > 0 && h("br"), data(line)]);

const LONGEST_CELL = 200;

// A cell's value, of which a long one shows only its start until more is asked for.
export function cellData(text) {
  const start = text?.length > LONGEST_CELL && [...text.slice(0, LONGEST_CELL + 1)].slice(0, -1);
  if (!start) return data(text);
  const onclick = () => fill(cell, data(text)).focus();
  const more = h("button.more", { onclick, title: "Show the whole value" }, "…");
  const cell = h("span", { tabindex: -1 }, data(start.join("")), more);
  return cell;
}

// The attributes that make a drawn shape a button.
export const pressable = (action) => ({
  role: "button",
  tabindex: 0,
  onclick: action,
  onkeydown: (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
  },
});

// Marks one of the elements under `root` as the chosen one.
export function choose(root, element) {
  root.querySelector(".chosen")?.classList.remove("chosen");
  element?.classList.add("chosen");
}
