// The address bar: loading, stopping, going back, and the start of a file that is still new.

import { call } from "./api.js";
import { $, make, toast } from "./dom.js";
import * as editor from "./editor.js";
import * as file from "./file.js";

let onPage;
let loads = 0;
let underWay = 0;
let shownUrl = "";
// What the workbench itself has written into a new file: the whole text, and its start URL.
let own = { text: null, start: "https://example.com/", canBeDrafted: false, hasDraft: false };

// In a start URL, braces would be ranges.
const asStart = (url) => url.replaceAll("{", "%7B").replaceAll("}", "%7D");

// Changes whenever the page does, so that a result for the one before can be dropped.
export const loadCount = () => loads;

export function offerSteps(details, wanted = $("read-as").value) {
  const option = (value, label) => make("option", { value, selected: value === wanted }, label);
  const others = details.map((name) => option(name, `Read as ${name.replaceAll(".", " ")}`));
  $("read-as").replaceChildren(option("start", "Read by its URL"), ...others);
  $("read-as").hidden = !details.length;
}

export function showOutdated(keys) {
  const names = keys.map((key) => `'${key}'`).join(" and ");
  $("outdated").firstElementChild.textContent = `This page was loaded before the change to ${names}.`;
  $("outdated").hidden = !keys.length;
}

// Offers to stop `work`, which reaches the site.
export async function stoppable(work) {
  underWay++;
  $("stop-loading").hidden = false;
  try {
    return await work();
  } finally {
    $("stop-loading").hidden = --underWay === 0;
  }
}

function showStatus(text, kind) {
  Object.assign($("status"), { textContent: text ?? "", className: `pill ${kind}`, hidden: !text });
}

function arrive({ url, status, step, can_go_back, failure }) {
  loads++;
  $("url").value = shownUrl = url;
  $("go-back").disabled = !can_go_back;
  showStatus(failure ? "failed" : status, failure || status >= 400 ? "bad" : "good");
  const isDetail = Boolean(step?.endsWith(".detail"));
  offerSteps(isDetail ? [step] : [], step);
  // A reload of the tab comes back to this page. A masked address could not be fetched.
  if (!url.includes("***")) sessionStorage.setItem("url", url);
  onPage(failure);
}

// Without `step`, the address was typed. Gives the response, or null if there is no page.
export async function load(url, step = null) {
  const number = ++loads;
  showStatus("loading", "");
  showOutdated([]);
  onPage("Loading…");
  try {
    if (underWay) await call("stop_loading");
    const loaded = await stoppable(() => call("load", { text: editor.text(), url, step }));
    if (number !== loads) return null;
    if (!loaded.url) throw new Error("Enter the address of a page above.");
    arrive(loaded);
    if (loaded.note) toast(loaded.note);
    return loaded.failure ? null : loaded;
  } catch (error) {
    if (number === loads) {
      showStatus(null, "");
      onPage(error.message);
    }
    return null;
  }
}

// Until it is saved, a file starts at the address that was last typed.
async function loadTyped(url) {
  const isAgain = url === shownUrl && $("read-as").value !== "start";
  const isSamePage = url === shownUrl && own.hasDraft;
  const loaded = await load(url, isAgain ? $("read-as").value : null);
  if (!loaded || !file.isNew() || loaded.step !== "start" || loaded.url.includes("***")) return;
  const isUntouched = editor.text() === own.text;
  const start = asStart(loaded.url);
  // The user may have made a longer address of it, which stays.
  const follow = (word) => (word === own.start ? start : word);
  editor.change(editor.text().replace(/https?:\/\/[^\s"']+/, follow));
  own = { ...own, start, text: isUntouched ? editor.text() : null };
  if (isUntouched && own.canBeDrafted && !isSamePage) await draft();
}

async function draft() {
  const number = loads;
  toast("Drafting a file for this page…");
  try {
    const { text, needs_load } = await stoppable(() => call("draft"));
    if (number !== loads || editor.text() !== own.text) return;
    editor.change(text);
    own = { ...own, text, hasDraft: true };
    toast("This is a draft. Check its items, or undo it to start from nothing.");
    const loaded = needs_load && (await load(""));
    if (loaded) own.start = asStart(loaded.url);
  } catch (error) {
    if (number === loads) toast(error.message);
  }
}

// `listener` is called for each new page, or with a message in its place.
export function open({ url, text, can_be_drafted }, listener) {
  onPage = listener;
  own = { text, start: asStart(url) || own.start, canBeDrafted: can_be_drafted, hasDraft: false };
  offerSteps([]);
  $("url").value = sessionStorage.getItem("url") ?? url;
  loadTyped($("url").value);
}

$("address").onsubmit = (event) => {
  event.preventDefault();
  loadTyped($("url").value.trim());
};
$("load-again").onclick = () => load(shownUrl, $("read-as").value === "start" ? null : $("read-as").value);
$("stop-loading").onclick = () => call("stop_loading");
$("go-back").onclick = async () => {
  loads++;
  if (underWay) await call("stop_loading");
  call("back").then(arrive, (error) => toast(error.message, true));
};
