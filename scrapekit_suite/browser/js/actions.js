// The page's side of actions.py. A missing element gives `{missing: reason}`.
async (kit, action, target, argument) => {
  // A page may have a `Promise` of its own.
  const Promise = (async () => {})().constructor;
  const sleep = kit.sleep;
  const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
  // Scroll listeners run as a frame begins, and observers are told after it.
  const reaction = () => Promise.race([frame().then(frame), sleep(1000)]);
  // A form's fields hide its methods (<input name="focus">), and a page may have its own `Node`.
  const plain = document.createElementNS("http://www.w3.org/1999/xhtml", "div");
  const call = (element, method, ...args) => plain[method].apply(element, args);

  // Whether a selector's first part matches at a shadow host, and the rest may go on inside it.
  const leadsTo = (host, css) => {
    try {
      return Boolean(call(host, "closest", css));
    } catch {
      return false; // the space was inside a string or brackets
    }
  };
  function* matches(root, css) {
    yield* root.querySelectorAll(css);
    for (const host of root.querySelectorAll("*")) {
      if (!host.shadowRoot) continue;
      yield* matches(host.shadowRoot, css);
      for (const gap of css.matchAll(/(?<=[^\s>+~,])(?:\s*>\s*|\s+)(?=[^\s>+~,])/g)) {
        if (!leadsTo(host, css.slice(0, gap.index))) continue;
        yield* matches(host.shadowRoot, css.slice(gap.index + gap[0].length));
      }
    }
  }
  const centres = (element) =>
    [call(element, "getBoundingClientRect"), ...call(element, "getClientRects")]
      .filter((box) => box.width > 0 && box.height > 0)
      .map((box) => [box.left + box.width / 2, box.top + box.height / 2]);
  const isUsable = (element) =>
    call(element, "checkVisibility", { visibilityProperty: true }) &&
    centres(element).length > 0 &&
    !call(element, "closest", ":disabled, [aria-disabled=true]");
  const find = () => {
    try {
      document.querySelector(target.css);
    } catch {
      throw "the selector is not valid CSS";
    }
    for (const element of matches(document, target.css)) {
      if (!target.usable || isUsable(element)) return element;
    }
    return null;
  };
  const optionOf = (element, text) => {
    const tidy = (words) => words.replace(/\s+/g, " ").trim().toLowerCase();
    const options = [...(element.options ?? [])].filter((option) => !option.disabled);
    return (
      options.find((option) => option.label === text) ??
      options.find((option) => option.value === text) ??
      options.find((option) => tidy(option.label) === tidy(text))
    );
  };

  const reveal = (element) =>
    call(element, "scrollIntoView", { block: "center", inline: "center", behavior: "instant" });
  const pageRoot = () => document.scrollingElement ?? document.documentElement;
  const overflows = (element) => element.scrollHeight > element.clientHeight + 1;
  const scrolls = (element) =>
    overflows(element) && /auto|scroll/.test(getComputedStyle(element).overflowY);
  // An application often keeps the page still, and scrolls its largest pane.
  const mainPane = () => {
    if (overflows(pageRoot())) return pageRoot();
    const area = (element) => element.clientWidth * element.clientHeight;
    const panes = [...matches(document, "*")].filter(scrolls);
    return panes.sort((one, other) => area(other) - area(one))[0] ?? pageRoot();
  };
  const paneAround = (element) => {
    let pane = element;
    while (pane && !scrolls(pane)) pane = pane.parentElement ?? pane.getRootNode().host;
    return pane ?? (overflows(pageRoot()) ? pageRoot() : element);
  };

  const ON_THE_PAGE = {
    randomPoint: () => ({ point: [Math.random() * innerWidth, Math.random() * innerHeight] }),

    async waitFor() {
      const isThere = (element) => element && (argument === null || optionOf(element, argument));
      for (let tries = 0; tries < 10; tries++) {
        if (isThere(find())) return true;
        await sleep(25);
      }
      return false;
    },

    async scrollToEnd() {
      const height = () => pageRoot().scrollHeight + (document.body?.scrollHeight ?? 0);
      const [before, deadline] = [height(), performance.now() + argument];
      pageRoot().scrollTo({ top: pageRoot().scrollHeight, behavior: "instant" });
      await reaction();
      while (height() <= before && performance.now() < deadline) await sleep(20);
      return height() > before;
    },
  };

  const ON_AN_ELEMENT = {
    locate(element) {
      const top = (x, y) => call(element, "getRootNode").elementFromPoint(x, y);
      const hits = ([x, y]) => call(element, "contains", top(x, y));
      if (!centres(element).length) return { missing: "the element has no box" };
      if (!hits(centres(element)[0])) reveal(element);
      // The centre of a link that wraps may lie between its lines.
      const point = centres(element).find(hits);
      return { point: point ?? centres(element)[0], isCovered: !point };
    },

    clickByScript(element) {
      const options = { bubbles: true, cancelable: true, composed: true };
      call(element, "dispatchEvent", new MouseEvent("click", options));
    },

    focus(element) {
      const active = () => call(element, "getRootNode").activeElement;
      if (element === active()) return true;
      // Keys meant for a field that refuses them must not land in the previous one.
      document.activeElement?.blur?.();
      element.focus?.();
      if (!element.contains(active())) return false;
      // The caret starts in front of what a field already holds.
      const isField = element.matches(":read-write");
      if (isField) document.getSelection().modify("move", "forward", "documentboundary");
      return true;
    },

    // For Playwright to take from here.
    hold(element) {
      kit.held = element;
    },

    select(element) {
      const option = optionOf(element, argument);
      if (!option) return { missing: "the element has no such option" };
      option.selected = true;
      for (const type of ["input", "change"]) {
        element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
      }
    },

    async scrollTo(element) {
      reveal(element);
      await reaction();
    },

    async scrollOn(element) {
      const pane = element ? paneAround(element) : mainPane();
      const isPage = pane === pageRoot();
      if (!isPage) call(pane, "scrollIntoView", { block: "nearest", behavior: "instant" });
      const before = pane.scrollTop;
      // The overlap shows every row of a list that draws only what is in view.
      const distance = 0.8 * Math.min(pane.clientHeight || innerHeight, innerHeight);
      pane.scrollBy({ top: distance, behavior: "instant" });
      const hasMoved = pane.scrollTop !== before;
      // A list that is too short to scroll may still be waiting for the event.
      const event = new Event("scroll", { bubbles: isPage });
      if (!hasMoved) (isPage ? document : pane).dispatchEvent(event);
      await reaction();
      return hasMoved;
    },
  };

  if (action in ON_THE_PAGE) return ON_THE_PAGE[action]();
  const element = target && find();
  if (target && !element) return { missing: "nothing matches the selector" };
  return ON_AN_ELEMENT[action](element);
}
