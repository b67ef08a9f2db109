// The page, built node by node in a frame where no script runs, and its source.

import { call } from "./api.js";
import { $, toast } from "./dom.js";

const frame = $("frame");
const isReady = () => frame.contentDocument.URL.endsWith("/page.html") && frame.contentDocument.readyState === "complete";
if (!isReady()) await new Promise((loaded) => frame.addEventListener("load", loaded));
const inner = frame.contentDocument;

// By the number that the server gives each element: the element, and how it is described.
let elements = new Map();
let details = new Map();
const marked = new Map();
let source = null;
let hint = "";

export function draw({ nodes, is_text, is_cut }) {
  const top = inner.createDocumentFragment();
  elements = new Map([[-1, top]]);
  details = new Map();
  for (const [parent, numberOrText, tag, attributes, label] of nodes) {
    if (!tag) {
      elements.get(parent).append(numberOrText);
      continue;
    }
    const element = inner.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    elements.get(parent).append(element);
    elements.set(numberOrText, element);
    details.set(element, { number: numberOrText, label });
  }
  if (is_cut) top.append("The rest of this page is read, but is too long to show.");
  inner.body.classList.toggle("is-text", is_text);
  inner.body.replaceChildren(top);
  frame.contentWindow.scrollTo(0, 0);
  $("no-page").hidden = true;
  marked.clear();
  source = null;
  if (!$("source").hidden) showSource();
}

// Gives `attribute` to these elements, each with its value, and takes it from all others.
function mark(attribute, values) {
  const old = marked.get(attribute) ?? new Map();
  for (const number of old.keys()) {
    if (!values.has(number)) elements.get(number)?.removeAttribute(attribute);
  }
  for (const [number, value] of values) {
    if (old.get(number) !== value) elements.get(number)?.setAttribute(attribute, value);
  }
  marked.set(attribute, values);
}

const flag = (attribute, numbers) => mark(attribute, new Map(numbers.map((at) => [at, ""])));
export const preview = (numbers) => flag("data-preview", numbers);
export const showPicked = (numbers) => flag("data-picked", numbers);

export function highlight(marks) {
  flag("data-row", marks.find((at) => at.kind === "row")?.elements ?? []);
  // Of two fields that read one element, the first gives it its colour.
  const others = marks.filter((at) => at.kind !== "row").reverse();
  mark("data-colour", new Map(others.flatMap((at) => at.elements.map((one) => [one, at.colour]))));
}

// An element and its ancestors, outermost first.
export function trailTo(number) {
  const trail = [];
  for (let at = elements.get(number); details.has(at); at = at.parentNode) trail.unshift(details.get(at));
  return trail;
}

export const boxOf = (number) => elements.get(number).getBoundingClientRect();
export const listen = (type, listener) => inner.addEventListener(type, listener);

export function setPickable(isPickable) {
  inner.body.classList.toggle("is-pickable", isPickable);
  $("pointed").textContent = hint = isPickable ? "Click an element to add it" : "";
}

export function onPick(listener) {
  listen("click", (event) => {
    if (hint && inner.getSelection().isCollapsed) listener(details.get(event.target)?.number, event);
  });
}

function point(element) {
  const found = details.get(element);
  flag("data-pointed", found && hint ? [found.number] : []);
  $("pointed").textContent = found?.label ?? hint;
}

function showSource() {
  source ??= call("page_source").then(
    ({ text }) => $("source").replaceChildren(text),
    (error) => {
      source = null;
      toast(error.message, true);
    },
  );
  return source;
}

// Shades a ScrapeKit buffer in the source: what is behind its cursor, and what is ahead.
export async function showWindow(buffer) {
  CSS.highlights?.clear();
  if (!buffer || $("source").hidden) return;
  await showSource();
  const [length, start, cursor, end] = buffer;
  const text = $("source").firstChild;
  // A custom rule may push a text of its own.
  if (text?.length !== length) return;
  const range = (from, to) => {
    const made = new Range();
    made.setStart(text, from);
    made.setEnd(text, to);
    return made;
  };
  CSS.highlights?.set("behind", new Highlight(range(start, cursor)));
  if (end - start < length) CSS.highlights?.set("ahead", new Highlight(range(cursor, end)));
  const box = $("source").getBoundingClientRect();
  const at = range(cursor, Math.min(length, cursor + 1)).getBoundingClientRect();
  if (at.top < box.top || at.bottom > box.bottom - 40) {
    $("source").scrollTop += at.top - box.top - box.height / 3;
  }
}

listen("mouseover", (event) => point(event.target));
frame.addEventListener("mouseleave", () => point(null));
$("source").addEventListener("show", showSource);
