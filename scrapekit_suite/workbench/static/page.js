// The page, built node by node in a frame where no script runs, and its source.

import { call } from "./api.js";
import { $, toast } from "./dom.js";

// In a narrower frame, most sites show their layout for tablets.
const DESKTOP_WIDTH = 1100;
const SVG = "http://www.w3.org/2000/svg";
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
let isStyled = false;
let scale = 1;
// Until the first marks come: settles when the page has its styles.
let stylesLoaded = null;

function build(nodes, top) {
  elements = new Map([[-1, top]]);
  details = new Map();
  for (const [parent, numberOrText, tag, attributes, label] of nodes) {
    if (!tag) {
      elements.get(parent).append(numberOrText);
      continue;
    }
    const element = tag.startsWith("svg:") ? inner.createElementNS(SVG, tag.slice(4)) : inner.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    elements.get(parent).append(element);
    elements.set(numberOrText, element);
    details.set(element, { number: numberOrText, label });
  }
}

const styleSheet = (href) => Object.assign(inner.createElement("link"), { rel: "stylesheet", href });

export function draw({ nodes, form, is_cut }) {
  isStyled = form === "styled";
  const top = inner.createDocumentFragment();
  build(nodes, top);
  const html = isStyled ? top.firstElementChild : inner.createElement("html");
  if (!isStyled) {
    const body = Object.assign(inner.createElement("body"), { className: form });
    body.append(top);
    html.append(styleSheet("page.css"), body);
  }
  html.append(styleSheet("marks.css"));
  if (is_cut) html.append("The rest of this page is read, but is too long to show.");
  const settled = (link) => new Promise((done) => (link.onload = link.onerror = done));
  stylesLoaded = Promise.all([...html.querySelectorAll("link")].map(settled));
  inner.documentElement.replaceWith(html);
  html.toggleAttribute("workbench-pickable", Boolean(hint));
  fit();
  frame.contentWindow.scrollTo(0, 0);
  $("no-page").hidden = true;
  $("styles-choice").hidden = !isStyled && form !== "plain";
  marked.clear();
  source = null;
  if (!$("source").hidden) showSource();
}

// Shows a message where the page was.
export function clear(message) {
  Object.assign($("no-page"), { textContent: message, hidden: false });
  $("source").replaceChildren();
  source = null;
}

function fit() {
  const width = $("page").clientWidth;
  scale = isStyled && width ? Math.min(1, width / DESKTOP_WIDTH) : 1;
  const size = `${100 / scale}%`;
  Object.assign(frame.style, { width: size, height: size, transform: `scale(${scale})` });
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

const flag = (attribute, numbers) => mark(attribute, new Map(numbers.map((number) => [number, ""])));
export const preview = (numbers) => flag("workbench-preview", numbers);
export const showPicked = (numbers) => flag("workbench-picked", numbers);

// A new page opens at its first row or value, if that is out of sight.
function reveal(element) {
  const { scrollY, innerHeight } = frame.contentWindow;
  const top = element?.getBoundingClientRect().top;
  if (!scrollY && top > innerHeight * 0.8) frame.contentWindow.scrollTo(0, top - innerHeight / 4);
}

export function highlight(marks) {
  const rows = marks.find(({ kind }) => kind === "row")?.elements ?? [];
  flag("workbench-row", rows);
  const first = rows[0] ?? marks.find(({ kind }) => kind === "field")?.elements[0];
  stylesLoaded?.then(() => reveal(elements.get(first)));
  stylesLoaded = null;
  // Of two fields that read one element, the first gives it its colour.
  const others = marks.filter(({ kind }) => kind !== "row").reverse();
  const pairs = others.flatMap(({ elements, colour }) => elements.map((number) => [number, colour]));
  mark("workbench-colour", new Map(pairs));
}

// An element and its ancestors, outermost first.
export function trailTo(number) {
  const trail = [];
  for (let element = elements.get(number); details.has(element); element = element.parentNode) {
    trail.unshift(details.get(element));
  }
  return trail;
}

// No script is there to close a cookie notice or a dialog, so one that floats goes as a whole.
export function hide(number) {
  const around = trailTo(number).map((own) => elements.get(own.number));
  const floats = (element) => getComputedStyle(element).position === "fixed";
  (around.find(floats) ?? around.at(-1)).style.setProperty("display", "none", "important");
}

// Where an element and a click on it are, in the pane.
export function placeOf(number, { clientX, clientY }) {
  const { top, bottom } = elements.get(number).getBoundingClientRect();
  return { top: top * scale, bottom: bottom * scale, x: clientX * scale, y: clientY * scale };
}

export const listen = (type, listener) => inner.addEventListener(type, listener);

export function setPickable(isPickable) {
  inner.documentElement.toggleAttribute("workbench-pickable", isPickable);
  $("pointed").textContent = hint = isPickable ? "Click an element to add it" : "";
}

export function onPick(listener) {
  listen("click", (event) => {
    if (hint && inner.getSelection().isCollapsed) listener(details.get(event.target)?.number, event);
  });
}

function point(element) {
  const found = details.get(element);
  flag("workbench-pointed", found && hint ? [found.number] : []);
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
  const place = range(cursor, Math.min(length, cursor + 1)).getBoundingClientRect();
  if (place.top < box.top || place.bottom > box.bottom - 40) {
    $("source").scrollTop += place.top - box.top - box.height / 3;
  }
}

// The page's links and controls do nothing, except that folded parts open.
for (const type of ["click", "auxclick", "dragstart"]) {
  listen(type, (event) => event.target.closest?.("summary, a")?.localName === "summary" || event.preventDefault());
}
new ResizeObserver(fit).observe($("page"));
listen("mouseover", (event) => point(event.target));
frame.addEventListener("mouseleave", () => point(null));
$("source").addEventListener("show", showSource);
