// The editor, which is CodeMirror. Lines count from 1 here.

import { modeFor } from "./colouring.js";
import { completionsAt } from "./completion.js";
import { $, make } from "./dom.js";

const { CodeMirror } = window;
let language;
let schema;
let tabLeaves = false;

const editor = CodeMirror($("editor"), {
  mode: null,
  lineNumbers: true,
  lineWrapping: true,
  gutters: ["CodeMirror-linenumbers", "selectors"],
  matchBrackets: true,
  smartIndent: false,
  screenReaderLabel: "Definition",
  extraKeys: {
    Enter: newLine,
    Tab: () => (tabLeaves ? CodeMirror.Pass : indent()),
    "Shift-Tab": () => (tabLeaves ? CodeMirror.Pass : editor.indentSelection("subtract")),
    "Ctrl-Space": () => complete(true),
  },
});
// Left to the browser, Shift+Tab moves the focus.
delete CodeMirror.keyMap.basic["Shift-Tab"];
delete CodeMirror.keyMap.basic.Tab;

export const text = () => editor.getValue();
export const onEdit = (listener) => editor.on("changes", () => listener());
export const setSchema = (value) => (schema = value);

export function setLanguage(name) {
  language = name;
  CodeMirror.defineMode(name, () => modeFor(name));
  editor.setOption("mode", name);
  editor.setOption("indentUnit", ["cspider", "scrapekit"].includes(name) ? 4 : 2);
}

// Undo cannot go back past this, so it never removes what was written on disk.
export function open(content) {
  change(content);
  editor.clearHistory();
  editor.setOption("indentWithTabs", /^\t/m.test(content));
}

// Replaces only what differs, in one step that can be undone.
export function change(content) {
  const old = text();
  if (content === old) return;
  const most = Math.min(old.length, content.length);
  let head = 0;
  let tail = 0;
  while (head < most && old[head] === content[head]) head++;
  while (tail < most - head && old.at(-1 - tail) === content.at(-1 - tail)) tail++;
  const [from, to] = [head, old.length - tail].map((index) => editor.posFromIndex(index));
  editor.replaceRange(content.slice(head, content.length - tail), from, to);
}

export const focus = () => editor.focus();

export function goTo(line, column) {
  editor.focus();
  editor.setCursor(line - 1, column - 1);
}

const markedLines = new Map();

// `kind` is a class in editor.css.
export function markLines(kind, numbers) {
  for (const line of markedLines.get(kind) ?? []) editor.removeLineClass(line, "wrap", kind);
  const lines = numbers.map((number) => editor.getLineHandle(number - 1)).filter(Boolean);
  for (const line of lines) editor.addLineClass(line, "wrap", kind);
  markedLines.set(kind, lines);
}

export function markNext(line) {
  markLines("next", line ? [line] : []);
  if (line) editor.scrollIntoView({ line: line - 1, ch: 0 });
}

export function markSelectors(marks) {
  editor.operation(() => {
    editor.clearGutter("selectors");
    for (const { line, colour } of marks) {
      if (!line || line > editor.lineCount()) continue;
      const dot = make("i");
      dot.dataset.colour = colour;
      editor.setGutterMarker(line - 1, "selectors", dot);
    }
  });
}

const indentUnit = () =>
  editor.getOption("indentWithTabs") ? "\t" : " ".repeat(editor.getOption("indentUnit"));

function indent() {
  if (editor.somethingSelected()) editor.indentSelection("add");
  else editor.replaceSelection(indentUnit(), "end", "+input");
}

function newLine() {
  const { line, ch } = editor.getCursor("from");
  const before = editor.getLine(line).slice(0, ch);
  const opening = before.match(/^[ \t]*(?:- )?/)[0];
  const isMapping = /:(\s|$)/.test(before);
  const deeper = /[:{[(]\s*$/.test(before) ? indentUnit() : "";
  const kept = opening.replace("- ", isMapping ? "  " : "");
  editor.replaceSelection(`\n${kept}${deeper}`, "end", "+input");
}

// Unless it `isAskedFor`, the list opens only for a word that has been begun.
function complete(isAskedFor) {
  if (language !== "crawl" || !schema) return;
  const hint = () => {
    const to = editor.getCursor();
    const { typed, options } = completionsAt(schema, editor.getRange({ line: 0, ch: 0 }, to));
    if (!typed && !isAskedFor) return null;
    const list = options.map(({ name, about, written }) => ({
      text: written,
      render: (row) => row.append(make("b", {}, name), about),
    }));
    return { list, from: { line: to.line, ch: to.ch - typed.length }, to };
  };
  editor.showHint({ hint, completeSingle: false });
}

editor.on("inputRead", (_, { text: typed }) => {
  if (/^\w$/.test(typed.join("\n")) && !editor.state.completionActive) complete(false);
});
editor.on("keydown", (_, { key }) => {
  if (key !== "Tab") tabLeaves = key === "Escape" || (tabLeaves && key === "Shift");
});
editor.on("blur", () => (tabLeaves = false));
new ResizeObserver(() => editor.refresh()).observe($("editor"));
