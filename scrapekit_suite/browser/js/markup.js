// The document as it stands, with open shadow roots in their places. With `ifChanged`, it is null
// if it is what the last call gave.
(kit, ifChanged) => {
  // Nothing is loaded or run in this one, so custom elements can be copied into it.
  const inert = document.implementation.createHTMLDocument();
  const childrenOf = (node) => {
    const { childNodes, shadowRoot } = node;
    if (!shadowRoot) return [...childNodes];
    // What no slot shows was always part of the markup, so it stays.
    const unshown = [...childNodes].filter((child) => !child.assignedSlot);
    return [...[...shadowRoot.childNodes].filter((child) => child.localName !== "style"), ...unshown];
  };
  const copy = (node, parent) => {
    if (node.localName === "slot" && node.getRootNode() !== document) {
      const assigned = node.assignedNodes();
      for (const child of assigned.length ? assigned : node.childNodes) copy(child, parent);
      return null;
    }
    const twin = inert.importNode(node, node.localName === "template");
    if (parent) inert.appendChild.call(parent, twin);
    // Its content is text here, which the inert document would escape.
    if (node.localName === "noscript") twin.innerHTML = node.textContent;
    else for (const child of childrenOf(node)) copy(child, twin);
    return twin;
  };

  let root = document.documentElement;
  if ([...document.querySelectorAll("*")].some((element) => element.shadowRoot)) root = copy(root);
  // The doctype decides how the markup is parsed again.
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  const markup = doctype + (root?.outerHTML ?? "");
  if (!ifChanged) return markup;
  const isNew = markup !== kit.lastMarkup;
  kit.lastMarkup = markup;
  return isNew ? markup : null;
}
