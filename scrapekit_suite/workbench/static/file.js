// The editor's text and the file on disk.

import { call } from "./api.js";
import { $, toast } from "./dom.js";
import * as editor from "./editor.js";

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

export const isNew = () => known.version === null;

// Makes a call that saves the editor's text. Its result is null if the file was not saved.
export async function saveBy(name, values = {}, version = known.version) {
  if (isSaving) return null;
  isSaving = true;
  const text = editor.text();
  try {
    const result = await call(name, { ...values, text, version });
    if (result.conflict) {
      $("conflict").hidden = false;
      return null;
    }
    settle({ text, version: result.version });
    return result;
  } catch (error) {
    toast(error.message, true);
    return null;
  } finally {
    isSaving = false;
  }
}

export async function save(version = known.version) {
  if (await saveBy("save", {}, version)) toast(`Saved ${$("file-name").textContent}`);
}

function take(disk) {
  editor.open(disk.text);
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
