// Stepping through a ScrapeKit script.

import { call } from "./api.js";
import { $, counted, make } from "./dom.js";
import * as editor from "./editor.js";
import { showTab } from "./layout.js";
import { showWindow } from "./page.js";

let position = 0;
// Each move starts where the one before ended, however fast the clicks come.
let moves = Promise.resolve();

const entry = (name, ...text) => make("li", {}, make("b", {}, name), make("span", {}, ...text));

function where(state) {
  const rules = counted(state.at, "rule");
  if (state.fault) return `Failed after ${rules}: ${state.fault}`;
  if (!state.line) return `Finished after ${rules}`;
  const pause = state.is_break ? "Break at" : "Next is";
  return `${pause} line ${state.line} in ${state.function}, after ${rules}`;
}

function show(state) {
  position = state.at;
  $("where").textContent = where(state);
  $("trace").replaceChildren(...state.log.map(([line, text]) => entry(line, text)));
  $("trace").scrollTop = $("trace").scrollHeight;
  const buffer = ([behind, ahead], index) => entry(index, make("i", {}, behind), ahead);
  $("stack").replaceChildren(...state.stack.map(buffer));
  $("variables").replaceChildren(...state.variables.map((pair) => entry(...pair)));
  for (const id of ["step", "over", "continue"]) $(id).disabled = !state.line;
  $("back").disabled = position === 0;
  editor.markNext($("steps").hidden ? null : state.line);
  return showWindow(state.window);
}

function move(target, until = null) {
  moves = moves.then(async () => {
    try {
      await show(await call("step", { text: editor.text(), at: target(), until }));
    } catch (error) {
      $("where").textContent = error.message.split("\n")[0];
    }
  });
}

export function restart() {
  position = 0;
  if (!$("steps").hidden) move(() => 0);
}

$("restart").onclick = () => move(() => 0);
$("back").onclick = () => move(() => Math.max(0, position - 1));
$("step").onclick = () => move(() => position + 1);
$("over").onclick = () => move(() => position, "over");
$("continue").onclick = () => move(() => position, "break");
$("steps").addEventListener("show", () => {
  showTab("source");
  move(() => position);
});
for (const panel of ["items", "links"]) {
  $(panel).addEventListener("show", () => {
    editor.markNext(null);
    showWindow(null);
  });
}
