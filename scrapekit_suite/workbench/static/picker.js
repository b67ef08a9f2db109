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

async function accept(keys, value, keeps_type) {
  const text = editor.text();
  try {
    const edited = await call("accept", { text, step: $("read-as").value, keys, value, keeps_type });
    close();
    // What was typed meanwhile must not be lost.
    if (editor.text() === text) editor.change(edited.text);
    editor.focus();
  } catch (error) {
    toast(error.message, true);
  }
}

function countOf({ key, elements, rows }, { filled }) {
  if (key === "each") return counted(elements.length, "row");
  if (key !== "fields") return counted(elements.length, "match", "matches");
  return rows > 1 ? `a value in ${filled} of ${counted(rows, "row")}` : "";
}

function row(choice, index, taken) {
  const isField = choice.key === "fields";
  const name = isField
    ? make("input", { value: choice.name, ariaLabel: "Name of the field", spellcheck: false })
    : make("b", {}, choice.key);
  const options = choice.forms.map((form) => make("option", {}, form.type));
  const type = make("select", { ariaLabel: "Type of the field", hidden: !isField }, ...options);
  const button = make("button", { type: "button", className: index ? "" : "primary" });
  const about = make("div");
  // A field that is replaced keeps its type, unless one is chosen here.
  let keepsType = true;
  const update = () => {
    const form = choice.forms[type.selectedIndex];
    const samples = make("ul", {}, ...form.samples.map((text) => make("li", {}, text)));
    about.replaceChildren(make("code", {}, form.written), make("small", {}, countOf(choice, form)), samples);
    const replaces = choice.replaces || taken.includes(name.value?.trim());
    button.textContent = replaces ? "Replace" : "Add";
    button.disabled = isField && !name.value.trim();
  };
  update();
  button.onclick = () => {
    const inner = isField ? [name.value.trim()] : choice.key === "detail" ? ["link"] : [];
    accept([choice.key, ...inner], choice.forms[type.selectedIndex].value, keepsType);
  };
  name.oninput = update;
  type.onchange = () => {
    keepsType = false;
    update();
  };
  name.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    button.click();
  };
  const show = () => page.preview(choice.elements);
  const left = make("div", {}, name, type);
  const whole = make("div", { className: "choice", onmouseenter: show }, left, about, button);
  whole.addEventListener("focusin", show);
  return whole;
}

function place(number, click) {
  const room = $("page").getBoundingClientRect();
  const box = page.placeOf(number, click);
  const [top, bottom] = box.bottom - box.top < 80 ? [box.top, box.bottom] : [box.y, box.y];
  const { offsetWidth: width, offsetHeight: height } = picker;
  const y = bottom + height + 16 < room.height ? bottom + 8 : top - height - 8;
  // With no room above or below, it stands on the wider side of the click.
  const beside = box.x < room.width / 2 ? room.width : 0;
  const x = y < 8 ? beside : box.x - 24;
  picker.style.left = `${Math.max(8, Math.min(x, room.width - width - 16))}px`;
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
  const step = (outer) => make("button", { type: "button", onclick: () => open(outer.number, click) }, outer.label);
  const onclick = () => {
    page.hide(number);
    close();
  };
  const hide = make("button", { type: "button", id: "hide", title: "Take it out of the way", onclick }, "Hide");
  $("trail").replaceChildren(...page.trailTo(number).slice(-ANCESTORS_SHOWN).map(step), hide);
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
