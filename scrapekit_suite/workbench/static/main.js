// Ties the parts together: each edit is run, and the answer is handed to the panes.

import { call, latestOnly } from "./api.js";
import { $, make, toast } from "./dom.js";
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
const PATIENCE_MS = 2000;

let language;
let view;
// Code runs only in the form that it had when it was opened, or when Run was last pressed.
let approved;

function setLanguage(name) {
  if (!name || name === language) return;
  language = name;
  $("language").textContent = LANGUAGES[name];
  editor.setLanguage(name);
  page.setPickable(name === "crawl");
  offerTab("steps", name === "scrapekit", "items");
  offerTab("tree", name === "datadef", "page");
}

function offerSteps(details, wanted = $("read-as").value) {
  const option = (value, label) => make("option", { value, selected: value === wanted }, label);
  const others = details.map((name) => option(name, `Read as ${name.replaceAll(".", " ")}`));
  $("read-as").replaceChildren(option("start", "Read by its URL"), ...others);
  $("read-as").hidden = !details.length;
}

function withColours(marks) {
  let fields = 0;
  const colour = ({ kind }) => (kind === "field" ? String(fields++ % FIELD_COLOURS) : kind);
  return marks.map((mark) => ({ ...mark, colour: colour(mark) }));
}

function hintFor(marks) {
  if (language !== "crawl" || marks.some((at) => at.kind === "field")) return "This page gives no items.";
  const hasRows = marks.some((at) => at.kind === "row");
  return `Click a value on the page to ${hasRows ? "make a field of it" : "choose the rows"}.`;
}

async function show(answer) {
  setLanguage(answer.language);
  if ("is_code" in answer) $("run").hidden = !answer.is_code;
  if (answer.details) offerSteps(answer.details);
  if (answer.view && answer.view !== view) {
    picker.close();
    page.draw(await call("view"));
    tree.forget();
    if (!view && language === "datadef") showTab("tree");
    view = answer.view;
  }
  results.showProblems(answer.problems);
  const waits = Boolean(answer.is_code) && editor.text() !== approved;
  $("run").classList.toggle("primary", waits);
  const reason = waits ? "This is code: press Run to try it" : "From before the error";
  results.showStale(answer.table || !view ? "" : reason);
  if (!view || !answer.details) return;
  // The text compiles. If it then fails on the page, that is just what these two are for.
  steps.restart();
  tree.refresh();
  if (!answer.table) return;
  const marks = withColours(answer.marks ?? []);
  results.showItems(answer.table, marks, hintFor(marks));
  results.showLinks(answer.table, load);
  page.highlight(marks);
  editor.markSelectors(marks);
}

const run = latestOnly(async () => {
  const text = editor.text();
  let stopping;
  const watch = setInterval(() => {
    $("stop").hidden = false;
    if (run.hasWaiting()) stopping = call("stop").catch(() => {});
  }, PATIENCE_MS);
  try {
    const values = { text, step: $("read-as").value, may_run_code: text === approved };
    const answer = await call("run", values).finally(() => clearInterval(watch));
    // Another page has been loaded meanwhile, and is read in another way.
    if (values.step === $("read-as").value) await show(answer);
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

function showAddress({ url, status }) {
  $("url").value = url;
  const className = `pill ${status < 400 ? "good" : "bad"}`;
  Object.assign($("status"), { className, textContent: status, hidden: !status });
}

// While `work` lasts, its button cannot be pressed again.
async function busy(button, label, work) {
  if (button.disabled) return;
  const own = button.textContent;
  Object.assign(button, { disabled: true, textContent: label });
  try {
    await work();
  } catch (error) {
    toast(error.message, true);
    if (!view) $("no-page").textContent = error.message;
  }
  Object.assign(button, { disabled: false, textContent: own });
}

// Without `step`, the page is read as the one before it was.
function load(url, step) {
  return busy($("load"), "Loading…", async () => {
    const loaded = await call("load", { url });
    if (!loaded.url) return void ($("no-page").textContent = "Enter the address of a page above.");
    showAddress(loaded);
    file.startAt(loaded.url);
    if (loaded.note) toast(loaded.note);
    const wanted = step ?? (loaded.step.endsWith(".detail") ? loaded.step : $("read-as").value);
    offerSteps(wanted.endsWith(".detail") ? [wanted] : [], wanted);
    if (!$("links").hidden) showTab("items");
    run();
  });
}

function record() {
  return busy($("record"), "Recording…", async () => {
    if (!(await file.save())) return;
    const { path } = await call("record", { step: $("read-as").value });
    toast(`Recorded ${path}`);
  });
}

function onKey(event) {
  if (event.key === "Escape") picker.close();
  const action = (event.ctrlKey || event.metaKey) && { s: file.save, Enter: runCode }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

addEventListener("keydown", onKey);
page.listen("keydown", onKey);
editor.onEdit(() => run());
$("read-as").onchange = () => run();
$("run").onclick = runCode;
$("stop").onclick = () => call("stop");
$("record").onclick = record;
$("address").onsubmit = (event) => {
  event.preventDefault();
  load($("url").value.trim());
};

try {
  const opened = await call("open");
  file.open(opened);
  showAddress(opened);
  offerSteps([]);
  runCode();
  if (!opened.status) load(opened.url);
} catch (error) {
  $("no-page").textContent = error.message;
}
