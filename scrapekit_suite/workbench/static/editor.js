// A text area over coloured lines. Typing, selection and undo are the browser's own.

import { coloured } from "./colouring.js";
import { $, make } from "./dom.js";

const area = $("text");
const lines = $("lines");
let drawn = [];
let language;
let tabLeaves = false;

export const text = () => area.value;
export const onEdit = (listener) => area.addEventListener("input", listener);

// How many entries two sequences have in common at their start, and after that at their end.
function sharedEnds(one, other) {
  const most = Math.min(one.length, other.length);
  let head = 0;
  let tail = 0;
  while (head < most && one[head] === other[head]) head++;
  while (tail < most - head && one.at(-1 - tail) === other.at(-1 - tail)) tail++;
  return [head, tail];
}

function draw() {
  const now = area.value.split("\n");
  const [head, tail] = sharedEnds(drawn, now);
  const rows = [...lines.children];
  for (const row of rows.slice(head, rows.length - tail)) row.remove();
  const fresh = document.createDocumentFragment();
  for (const line of now.slice(head, now.length - tail)) {
    fresh.append(make("div", {}, ...coloured(line, language)));
  }
  lines.insertBefore(fresh, rows[rows.length - tail] ?? null);
  drawn = now;
}

export function setLanguage(name) {
  language = name;
  drawn = [];
  lines.replaceChildren();
  draw();
}

export function open(content) {
  area.value = content;
  draw();
}

// Only this command changes a text area in a way that can be undone.
function type(typed) {
  area.focus({ preventScroll: true });
  document.execCommand(typed ? "insertText" : "delete", false, typed);
}

export function change(content) {
  const old = area.value;
  if (content === old) return;
  // By code points, so that no surrogate pair is split.
  const letters = [...content];
  const [head, tail] = sharedEnds([...old], letters);
  const start = letters.slice(0, head).join("").length;
  const kept = letters.slice(letters.length - tail).join("").length;
  area.setSelectionRange(start, old.length - kept);
  type(content.slice(start, content.length - kept));
}

export function goTo(line, column) {
  const before = drawn.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  area.focus({ preventScroll: true });
  area.setSelectionRange(before + column - 1, before + column - 1);
  lines.children[line - 1]?.scrollIntoView({ block: "nearest" });
}

// `kind` is a class in editor.css.
export function markLines(kind, numbers) {
  for (const row of lines.querySelectorAll(`:scope > .${kind}`)) row.classList.remove(kind);
  for (const number of numbers) lines.children[number - 1]?.classList.add(kind);
}

export function markNext(line) {
  markLines("next", line ? [line] : []);
  lines.querySelector(".next")?.scrollIntoView({ block: "nearest" });
}

export function markSelectors(marks) {
  for (const row of lines.querySelectorAll("[data-colour]")) delete row.dataset.colour;
  for (const { line, colour } of marks) lines.children[line - 1]?.setAttribute("data-colour", colour);
}

const indentUnit = () =>
  /^\t/m.test(area.value) ? "\t" : " ".repeat(["cspider", "scrapekit"].includes(language) ? 4 : 2);
const lineStart = () => area.value.slice(0, area.selectionStart).lastIndexOf("\n") + 1;

function newLine() {
  const before = area.value.slice(lineStart(), area.selectionStart);
  const indent = before.match(/^[ \t]*(?:- )?/)[0];
  const isMapping = /:(\s|$)/.test(before);
  const deeper = /[:{[(]\s*$/.test(before) ? indentUnit() : "";
  type(`\n${indent.replace("- ", isMapping ? "  " : "")}${deeper}`);
}

function indent(isBack) {
  const { selectionStart, selectionEnd, value } = area;
  const unit = indentUnit();
  if (!isBack && selectionStart === selectionEnd) return type(unit);
  const start = lineStart();
  const end = selectionStart === selectionEnd ? `${value}\n`.indexOf("\n", start) : selectionEnd;
  const old = value.slice(start, end);
  const moved = old.replace(isBack ? new RegExp(`^${unit}`, "gm") : /^(?=.)/gm, isBack ? "" : unit);
  if (moved === old) return;
  area.setSelectionRange(start, end);
  type(moved);
  if (selectionStart !== selectionEnd) area.setSelectionRange(start, start + moved.length);
}

area.addEventListener("input", draw);
// The pane scrolls, and the text area must stay where the lines are.
area.addEventListener("scroll", () => area.scrollTo(0, 0));
area.addEventListener("keydown", (event) => {
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey && !event.isComposing;
  const isOurs = isPlain && (event.key === "Enter" || (event.key === "Tab" && !tabLeaves));
  tabLeaves = event.key === "Escape" || (tabLeaves && event.key === "Shift");
  if (!isOurs) return;
  event.preventDefault();
  if (event.key === "Tab") indent(event.shiftKey);
  else newLine();
  const line = area.value.slice(0, area.selectionEnd).split("\n").length;
  lines.children[line - 1].scrollIntoView({ block: "nearest", inline: "start" });
});
