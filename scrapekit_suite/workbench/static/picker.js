// What opens on a click in the page: the ways to add that element to a crawl file.

import { call } from "./api.js";
import { $, counted, make, toast } from "./dom.js";
import * as editor from "./editor.js";
import * as page from "./page.js";

const ANCESTORS_SHOWN = 4;
const picker = $("picker");
let asked = 0;

export function close() {
  asked++;
  picker.hidden = true;
  page.preview([]);
  page.showPicked([]);
}

async function accept(choice, name) {
  const text = editor.text();
  const keys = name ? [choice.key, name] : [choice.key];
  try {
    const edited = await call("accept", { text, step: $("read-as").value, keys, value: choice.value });
    close();
    // What was typed meanwhile must not be lost.
    if (editor.text() === text) editor.change(edited.text);
  } catch (error) {
    toast(error.message, true);
  }
}

function row(choice, index, taken) {
  const isField = choice.key === "fields";
  const name = isField
    ? make("input", { value: choice.name, ariaLabel: "Name of the field", spellcheck: false })
    : make("b", {}, choice.key);
  const button = make("button", { type: "button", className: index ? "" : "primary" });
  const label = () => {
    const replaces = choice.replaces || taken.includes(name.value?.trim());
    button.textContent = replaces ? "Replace" : "Add";
    button.disabled = isField && !name.value.trim();
  };
  label();
  button.onclick = () => accept(choice, name.value?.trim());
  name.oninput = label;
  name.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    button.click();
  };
  const found = choice.elements.length;
  const count = choice.key === "each" ? counted(found, "row") : counted(found, "match", "matches");
  const show = () => page.preview(choice.elements);
  const about = make("small", {}, [count, choice.sample].filter(Boolean).join(" · "));
  const code = make("code", {}, choice.written);
  const whole = make("div", { className: "choice", onmouseenter: show }, name, code, about, button);
  whole.addEventListener("focusin", show);
  return whole;
}

function place(number, { clientX, clientY }) {
  const room = $("page").getBoundingClientRect();
  const box = page.boxOf(number);
  const [top, bottom] = box.height < 80 ? [box.top, box.bottom] : [clientY, clientY];
  const { offsetWidth: width, offsetHeight: height } = picker;
  const y = bottom + height + 16 < room.height ? bottom + 8 : top - height - 8;
  picker.style.left = `${Math.max(8, Math.min(clientX - 24, room.width - width - 16))}px`;
  picker.style.top = `${Math.max(8, Math.min(y, room.height - height - 8))}px`;
}

async function open(number, click) {
  close();
  if (number === undefined) return;
  const own = asked;
  page.showPicked([number]);
  let rows;
  try {
    const values = { text: editor.text(), step: $("read-as").value, number };
    const { choices, taken } = await call("propose", values);
    rows = choices.map((choice, index) => row(choice, index, taken));
  } catch (error) {
    rows = [make("p", {}, error.message)];
  }
  if (own !== asked) return;
  const step = (at) => make("button", { type: "button", onclick: () => open(at.number, click) }, at.label);
  $("trail").replaceChildren(...page.trailTo(number).slice(-ANCESTORS_SHOWN).map(step));
  $("choices").replaceChildren(...(rows.length ? rows : [make("p", {}, "There is nothing to read here.")]));
  picker.hidden = false;
  place(number, click);
  const first = $("choices").querySelector("input, button");
  first?.focus({ preventScroll: true });
  first?.select?.();
}

page.onPick(open);
page.listen("wheel", close);
editor.onEdit(close);
picker.onsubmit = (event) => event.preventDefault();
