// The editor's text and the file on disk.

import { call } from "./api.js";
import { $, toast } from "./dom.js";
import * as editor from "./editor.js";

const STAND_IN = /https:\/\/example\.com\/(?="|$)/m;
// As the editor last saw it. The version is null until the file exists.
let known = { text: "", version: null };
let isSaving = false;

const isEdited = () => editor.text() !== known.text;
const showState = () => ($("unsaved").hidden = !isEdited() && known.version !== null);

function settle(state) {
  known = state;
  $("conflict").hidden = true;
  showState();
}

export function open({ name, text, version }) {
  $("file-name").textContent = name;
  document.title = `${name} · workbench`;
  editor.open(text);
  settle({ text, version });
}

// A new file that was opened with no address takes that of its first page.
export function startAt(url) {
  const plain = url.replaceAll("{", "%7B").replaceAll("}", "%7D");
  if (known.version === null) editor.change(editor.text().replace(STAND_IN, () => plain));
}

// Returns whether the file now holds the editor's text.
export async function save(version = known.version) {
  if (isSaving) return false;
  isSaving = true;
  const text = editor.text();
  try {
    const answer = await call("save", { text, version });
    if (answer.conflict) {
      $("conflict").hidden = false;
      return false;
    }
    settle({ text, version: answer.version });
    toast(`Saved ${$("file-name").textContent}`);
    return true;
  } catch (error) {
    toast(error.message, true);
    return false;
  } finally {
    isSaving = false;
  }
}

function take(disk) {
  editor.change(disk.text);
  settle(disk);
}

async function lookAtDisk() {
  const before = known;
  const disk = await call("disk").catch(() => before);
  if (isSaving || known !== before || disk.version === known.version) return;
  if (disk.version === null) settle({ ...known, version: null });
  else if (isEdited()) $("conflict").hidden = false;
  else take(disk);
}

const withDisk = (use) => () => call("disk").then(use, (error) => toast(error.message, true));

$("save").onclick = () => save();
$("take-theirs").onclick = withDisk(take);
$("keep-mine").onclick = withDisk((disk) => save(disk.version));
editor.onEdit(showState);
addEventListener("focus", lookAtDisk);
addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());
