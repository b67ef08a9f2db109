// Everything on the screen is built here, from nodes and text. Nothing is ever parsed as markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const empty = (text) => make("p", { className: "empty" }, text);

export const counted = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

let toastTimer;

export function toast(text, isBad = false) {
  Object.assign($("toast"), { textContent: text, className: isBad ? "bad" : "", hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), isBad ? 12000 : 4000);
}
