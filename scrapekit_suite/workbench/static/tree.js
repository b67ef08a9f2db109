// The tree that a data_def walks. The server sends only the lines that are open.

import { call, latestOnly } from "./api.js";
import { $, empty, make } from "./dom.js";
import * as editor from "./editor.js";

// By its path, whether the user has opened or closed a node.
let chosen = {};

function line({ path, level, index, text, children, is_open, is_start }) {
  const [, name, rest] = text.match(/^(<[^\s>]*>?|[^:]*:|)(.*)$/s);
  const button = make("button", {}, make("i", {}, index), make("b", {}, name), rest);
  button.style.setProperty("--level", level);
  button.dataset.path = path;
  if (is_start) {
    button.className = "start";
    button.append(make("span", { className: "pill" }, "start node"));
  }
  if (children) {
    button.ariaExpanded = is_open;
    button.onclick = () => {
      chosen[path] = !is_open;
      refresh(path);
    };
  }
  return button;
}

export const refresh = latestOnly(async (focused) => {
  if ($("tree").hidden) return;
  try {
    const { lines, is_cut } = await call("tree", { text: editor.text(), chosen });
    const more = is_cut ? [make("p", {}, "… Close a node to see what follows it.")] : [];
    $("tree").replaceChildren(...lines.map(line), ...more);
    if (focused) $("tree").querySelector(`[data-path="${focused}"]`)?.focus();
  } catch (error) {
    $("tree").replaceChildren(empty(error.message));
  }
});

export const forget = () => (chosen = {});

// An edit may lead the path into a node that was closed.
editor.onEdit(() => (chosen = Object.fromEntries(Object.entries(chosen).filter(([, isOpen]) => isOpen))));
$("tree").addEventListener("show", () => refresh());
