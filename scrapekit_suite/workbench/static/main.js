// Ties the parts together: each edit is run, and the result is handed to the panes.

import * as address from "./address.js";
import { call, latestOnly } from "./api.js";
import { $, toast } from "./dom.js";
import * as editor from "./editor.js";
import * as file from "./file.js";
import { offerTab, showTab } from "./layout.js";
import * as page from "./page.js";
import * as picker from "./picker.js";
import * as results from "./results.js";
import * as steps from "./steps.js";
import * as tree from "./tree.js";

const LANGUAGES = {
  crawl: "crawl file",
  scrapekit: "ScrapeKit script",
  datadef: "data_def",
  skrapr: "Skrapr definition",
  zscrape: "ZScrape parser",
  cspider: "CSpider program",
  own: "your own language",
};
const FIELD_COLOURS = 6;
// After this long, a run can be stopped, and a newer edit stops it.
const SLOW_RUN_MS = 2000;

let language;
let view;
// Code runs only in the form that it had when it was opened, or when Run was last pressed.
let approved;
let drivesABrowser = false;

function setLanguage(name) {
  if (!name || name === language) return;
  language = name;
  $("language").textContent = LANGUAGES[name];
  editor.setLanguage(name);
  page.setPickable(name === "crawl");
  offerTab("steps", name === "scrapekit", "items");
  offerTab("tree", name === "datadef", "page");
}

function withColours(marks) {
  let fields = 0;
  const colour = ({ kind }) => (kind === "field" ? String(fields++ % FIELD_COLOURS) : kind);
  return marks.map((mark) => ({ ...mark, colour: colour(mark) }));
}

function hintFor(marks) {
  if (language !== "crawl" || marks.some(({ kind }) => kind === "field")) return "This page gives no items.";
  const hasRows = marks.some(({ kind }) => kind === "row");
  return `Click a value on the page to ${hasRows ? "make a field of it" : "choose the rows"}.`;
}

async function show(result) {
  setLanguage(result.language);
  drivesABrowser = result.drives_a_browser ?? drivesABrowser;
  if ("is_code" in result) $("run").hidden = !result.is_code && !drivesABrowser;
  if (result.details) address.offerSteps(result.details);
  if (result.outdated) address.showOutdated(result.outdated);
  const wanted = result.view && `${result.view} ${$("styles").checked}`;
  if (wanted && wanted !== view) {
    const loads = address.loadCount();
    const nodes = await call("view", { is_styled: $("styles").checked });
    if (loads !== address.loadCount()) return;
    picker.close();
    page.draw(nodes);
    tree.forget();
    if (!view && language === "datadef") showTab("tree");
    view = wanted;
  }
  results.showProblems(result.problems);
  const waits = Boolean(result.is_code) && editor.text() !== approved;
  $("run").classList.toggle("primary", waits);
  const reason = waits ? "This is code: press Run to try it" : "From before the error";
  results.showStale(result.table || !view ? "" : reason);
  if (!view || !result.details) return;
  // The text compiles. If it then fails on the page, that is just what these two are for.
  steps.restart();
  tree.refresh();
  if (!result.table) return;
  const marks = withColours(result.marks ?? []);
  results.showItems(result.table, marks, hintFor(marks));
  results.showLinks(result.table, address.load);
  page.highlight(marks);
  editor.markSelectors(marks);
}

const run = latestOnly(async () => {
  const text = editor.text();
  let stopping;
  const watch = setInterval(() => {
    $("stop").hidden = false;
    if (run.hasWaiting()) stopping = call("stop").catch(() => {});
  }, SLOW_RUN_MS);
  try {
    const loads = address.loadCount();
    const values = { text, step: $("read-as").value, may_run_code: text === approved };
    const result = await call("run", values).finally(() => clearInterval(watch));
    // Meanwhile, another page may have been loaded, or another way to read it chosen.
    if (loads === address.loadCount() && values.step === $("read-as").value) await show(result);
  } catch (error) {
    results.showProblems([{ severity: "error", place: "No result", message: error.message, hint: "" }]);
    results.showStale("From before the error");
  }
  await stopping;
  $("stop").hidden = true;
});

function runCode() {
  approved = editor.text();
  run();
}

// While `work` lasts, its button cannot be pressed again.
async function busy(button, label, work) {
  if (button.disabled) return;
  const own = button.textContent;
  Object.assign(button, { disabled: true, textContent: label });
  await address.stoppable(work).catch((error) => toast(error.message, true));
  Object.assign(button, { disabled: false, textContent: own });
}

function runInFull() {
  if (!drivesABrowser) return runCode();
  return busy($("run"), "Running…", async () => {
    const [text, loads] = [editor.text(), address.loadCount()];
    const result = await call("run_on_site", { text, step: $("read-as").value });
    if (text === editor.text() && loads === address.loadCount()) await show(result);
  });
}

function record(may_be_worse) {
  $("worse").hidden = true;
  return busy($("record"), "Recording…", async () => {
    const result = await file.saveBy("record", { step: $("read-as").value, may_be_worse });
    if (result?.path) toast(`Recorded ${result.path}`);
    if (result?.failure) toast(result.failure, true);
    $("worse").firstElementChild.textContent = result?.worse ?? "";
    $("worse").hidden = !result?.worse;
  });
}

// With a message, there is no page.
function onPage(message) {
  picker.close();
  $("worse").hidden = true;
  view = undefined;
  if (!message) {
    if (!$("links").hidden) showTab("items");
    return runCode();
  }
  page.clear(message);
  results.clear();
}

function onKey(event) {
  if (event.key === "Escape") picker.close();
  const action = (event.ctrlKey || event.metaKey) && { s: file.save, Enter: runInFull }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

addEventListener("keydown", onKey);
page.listen("keydown", onKey);
editor.onEdit(() => run());
$("read-as").onchange = () => run();
$("styles").onchange = () => run();
$("run").onclick = runInFull;
$("stop").onclick = () => call("stop");
$("record").onclick = () => record(false);
$("replace-test").onclick = () => record(true);
$("keep-test").onclick = () => ($("worse").hidden = true);

try {
  const opened = await call("open");
  editor.setSchema(opened.schema);
  file.open(opened);
  runCode();
  address.open(opened, onPage);
} catch (error) {
  page.clear(error.message);
}
