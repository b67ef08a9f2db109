// Hides the page, which spares its layout and paint, until something asks about either.
(kit) => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(":root { display: none !important }");
  document.adoptedStyleSheets = [sheet];

  let isHidden = true;
  kit.reveal = () => {
    if (isHidden) document.adoptedStyleSheets = document.adoptedStyleSheets.filter((s) => s !== sheet);
    isHidden = false;
  };

  const revealing = (original) =>
    function (...args) {
      kit.reveal();
      return original.apply(this, args);
    };

  const watch = (owner, names) => {
    for (const name of names.split(" ")) {
      const property = Object.getOwnPropertyDescriptor(owner, name);
      if (!property) continue;
      for (const part of ["get", "set", "value"]) {
        if (property[part]) property[part] = revealing(property[part]);
      }
      Object.defineProperty(owner, name, property);
    }
  };

  watch(window, "getComputedStyle getSelection scroll scrollBy scrollTo");
  watch(Document.prototype, "elementFromPoint elementsFromPoint execCommand getSelection");
  watch(Element.prototype, "checkVisibility computedStyleMap getBoundingClientRect getClientRects");
  watch(Element.prototype, "clientHeight clientLeft clientTop clientWidth scrollIntoView");
  watch(Element.prototype, "scroll scrollBy scrollTo scrollHeight scrollLeft scrollTop scrollWidth");
  watch(HTMLElement.prototype, "focus innerText outerText offsetParent");
  watch(HTMLElement.prototype, "offsetHeight offsetLeft offsetTop offsetWidth");
  watch(IntersectionObserver.prototype, "observe");
  watch(Range.prototype, "getBoundingClientRect getClientRects");
  watch(ResizeObserver.prototype, "observe");
  watch(SVGGraphicsElement.prototype, "getBBox");
}
