// The items, the links, and the problems of the definition.

import { $, empty, make } from "./dom.js";
import * as editor from "./editor.js";

// In characters. A column of shorter values shows them whole, and the others share what is left.
const SHORT_VALUE = 26;
const PADDING = 5;

function table(heads, rows, count) {
  const numbered = rows.map((cells, index) => make("tr", {}, make("td", {}, index + 1), ...cells));
  const head = make("thead", {}, make("tr", {}, make("th"), ...heads));
  const whole = make("table", {}, head, make("tbody", {}, ...numbered));
  const widths = heads.map((head) => head.style.width || `${SHORT_VALUE}ch`);
  whole.style.minWidth = `calc(${["58px", ...widths].join(" + ")})`;
  if (count > rows.length) {
    whole.prepend(make("caption", {}, `The first ${rows.length} of ${count.toLocaleString("en")}`));
  }
  return whole;
}

export function showItems({ columns, rows, count, notes }, marks, hint) {
  const lengths = columns.map((name, index) =>
    Math.max(name.length + 3, ...rows.map((row) => row[index][1].length)),
  );
  const heads = columns.map((name, index) => {
    const head = make("th", { scope: "col" }, name);
    const mark = marks.find((own) => own.kind === "field" && own.name === name);
    if (mark) head.dataset.colour = mark.colour;
    if (lengths[index] <= SHORT_VALUE) head.style.width = `${lengths[index] + PADDING}ch`;
    return head;
  });
  const cells = rows.map((row) =>
    row.map(([className, text]) => make("td", { className, title: text }, text)),
  );
  $("items").replaceChildren(count ? table(heads, cells, count) : empty(hint));
  $("item-count").textContent = count.toLocaleString("en");
  const note = ([kind, text]) => make("li", {}, make("b", {}, kind), text);
  $("notes").replaceChildren(...notes.map(note));
}

export function showLinks({ links, link_count }, open) {
  const rows = links.map(({ url, step }) => {
    const link = make("button", { className: "quiet", onclick: () => open(url, step) }, url);
    const kind = step.includes(".detail") ? "detail" : step === "start" ? "follow" : "next";
    return [make("td", {}, kind), make("td", {}, link)];
  });
  const heads = [make("th", {}, "By"), make("th", {}, "Address")];
  heads[0].style.width = "90px";
  const none = empty("This page leads nowhere.");
  $("links").replaceChildren(link_count ? table(heads, rows, link_count) : none);
  $("link-count").textContent = link_count.toLocaleString("en");
}

export function clear() {
  for (const id of ["items", "links", "notes"]) $(id).replaceChildren();
  for (const id of ["item-count", "link-count"]) $(id).textContent = "0";
}

export function showProblems(problems) {
  for (const kind of ["error", "warning"]) {
    editor.markLines(kind, problems.filter(({ severity }) => severity === kind).map(({ line }) => line));
  }
  const entry = ({ severity, line, column, place, message, hint }) => {
    const onclick = () => line && editor.goTo(line, column);
    const where = make("b", {}, line ? `Line ${line}` : place);
    const button = make("button", { onclick }, where, message, make("small", {}, hint));
    return make("li", { className: severity }, button);
  };
  $("problems").replaceChildren(...problems.map(entry));
}

// With a reason, the table is that of an earlier text.
export function showStale(reason) {
  $("stale").textContent = reason;
  $("results").classList.toggle("is-stale", Boolean(reason));
}
