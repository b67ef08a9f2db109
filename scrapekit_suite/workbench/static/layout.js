// Tabs, and the dividers between the panes.

import { $ } from "./dom.js";

const tabOf = (panel) => document.querySelector(`[aria-controls="${panel}"]`);

export function showTab(panel) {
  for (const tab of tabOf(panel).parentElement.querySelectorAll("[role=tab]")) {
    const own = tab.getAttribute("aria-controls");
    tab.ariaSelected = own === panel;
    $(own).hidden = own !== panel;
  }
  $(panel).dispatchEvent(new Event("show"));
}

export function offerTab(panel, isOffered, otherwise) {
  tabOf(panel).hidden = !isOffered;
  if (!isOffered && !$(panel).hidden) showTab(otherwise);
}

function drag(divider, property, share) {
  const main = divider.parentElement;
  divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
  divider.onpointermove = (event) => {
    if (!divider.hasPointerCapture(event.pointerId)) return;
    const wanted = 100 * share(event, main.getBoundingClientRect());
    main.style.setProperty(property, `${Math.min(85, Math.max(12, wanted))}%`);
  };
}

for (const tab of document.querySelectorAll("[role=tab]")) {
  tab.onclick = () => showTab(tab.getAttribute("aria-controls"));
}
showTab("page");
showTab("items");
drag($("divide-across"), "--across", (at, box) => (at.clientX - box.left) / box.width);
drag($("divide-down"), "--down", (at, box) => (box.bottom - at.clientY) / box.height);
