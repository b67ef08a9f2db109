// Runs a list of operations in order, and returns what each gave, up to the first error.
// Values of the definition's own JavaScript leave as JSON text.
async (kit, operations, budgetMs, loadMs) => {
  // A page may have a `Promise` of its own.
  const Promise = (async () => {})().constructor;
  const XHTML = "http://www.w3.org/1999/xhtml";
  const SCRIPT_TYPE = /^(module|(text|application)\/(x-)?(java|ecma|j|live)script[\d.]*)$/i;

  class Failure {
    constructor(kind, message, detail = "") {
      Object.assign(this, { kind, message, detail });
    }
  }

  const thrown = (label, error, code = "") => {
    const text = kit.describe(error);
    // These speak of the code, and so read the same on every page. Others may quote the page.
    const isOfTheCode = /^(Type|Reference|Syntax)Error: (?!.*JSON).{0,150}$/.test(text);
    const kind = /^\w*(Error|Exception)\b/.exec(text)?.[0] ?? "an exception";
    const what = isOfTheCode ? text : kind;
    const lacksJQuery = window.jQuery === undefined && /(^|[^\w$])(\$|jQuery)\s*[(.]/.test(code);
    const hint = lacksJQuery ? " (the page has no jQuery: is EnsureJQuery missing?)" : "";
    return new Failure("error", `${label} threw ${what}${hint}`, isOfTheCode ? "" : text);
  };
  const evaluate = async (label, code, run, convert) => {
    try {
      return convert(await run(code));
    } catch (error) {
      throw thrown(label, error, code);
    }
  };
  const asJson = (value) => kit.stringify(value) ?? "null";
  const holds = (label, code) => evaluate(label, code, (text) => kit.expression(text), (v) => !!v);
  const script = (code, convert) => evaluate("script", code, (text) => kit.script(text), convert);

  const select = (method, selector) => {
    try {
      return document[method](selector);
    } catch {
      throw new Failure("error", "the selector is not valid CSS", selector);
    }
  };
  const first = (selector) => select("querySelector", selector);
  const all = (selector) => [...select("querySelectorAll", selector)];
  // A form's fields hide its methods (<input name="remove">), and a page may have its own `Node`.
  const plain = document.createElementNS(XHTML, "div");
  const call = (element, method, ...args) => plain[method].apply(element, args);
  const attributesOf = (element) =>
    call(element, "getAttributeNames").map((name) => [name, call(element, "getAttribute", name)]);

  const linkOf = (element) => {
    const href = call(element, "getAttribute", "href");
    if (href === null) return null;
    return Object.assign(document.createElementNS(XHTML, "a"), { href }).href;
  };
  const base = () => [document.baseURI, document.characterSet];
  const storage = () => {
    const entries = [];
    try {
      for (let index = 0; index < sessionStorage.length; index++) {
        const key = sessionStorage.key(index);
        entries.push([key, sessionStorage.getItem(key)]);
      }
    } catch {
      // A blank or sandboxed page has none.
    }
    return [location.origin, entries];
  };
  const surroundings = (withStorage) => ({
    title: document.title,
    url: location.href,
    base: base(),
    storage: withStorage ? storage() : null,
  });

  const append = (parent, tag, properties) => {
    const element = Object.assign(document.createElementNS(XHTML, tag), properties);
    (parent ?? document.documentElement).appendChild(element);
    return element;
  };
  const loadScript = (src, properties) =>
    new Promise((onload, reject) => {
      const onerror = () => reject(new Failure("load", "the script did not load", src));
      setTimeout(onerror, loadMs);
      append(document.body, "script", { ...properties, onload, onerror, src });
    });
  const runInline = async (text, properties) => {
    const errors = [];
    const note = (event) => errors.push(event.error ?? event.message);
    window.addEventListener("error", note);
    append(document.body, "script", { ...properties, text });
    if (properties.type === "module") {
      // An inline module has no load event, but ordered scripts wait for each other.
      await loadScript("data:text/javascript,", { type: "module", async: false });
    }
    window.removeEventListener("error", note);
    if (errors.length) throw thrown("contents", errors[0], text);
  };

  const OPERATIONS = {
    nothing: () => null,
    base,
    test: ({ goal }) => holds("condition", goal),
    value: ({ code }) => script(code, asJson),
    run: ({ code }) => script(code, () => null),

    async assert({ assertions, message, detail }) {
      let failure = null;
      for (const assertion of assertions) {
        try {
          if (await holds("assertion", assertion)) return null;
          failure = new Failure("assertion", message, detail);
        } catch (error) {
          failure ??= error;
        }
      }
      throw failure;
    },

    async scrape({ code, gather }) {
      const items = code === null ? null : await script(code, asJson);
      const fields = [];
      for (const [name, expression] of gather) {
        const strictly = (text) => kit.expression(text, true);
        fields.push(await evaluate(`the field '${name}'`, expression, strictly, asJson));
      }
      return { items, fields };
    },

    anchors: ({ selector }) =>
      all(selector)
        .filter((element) => element.localName === "a" || element.localName === "area")
        .map(linkOf)
        .filter((link) => link !== null),

    elements: ({ selector, withStorage }) => ({
      elements: all(selector).map((element) => [attributesOf(element), linkOf(element)]),
      ...surroundings(withStorage),
    }),
    data: async ({ code, withStorage }) => ({
      json: await script(code, asJson),
      ...surroundings(withStorage),
    }),

    highlight({ selector, part = "", style }) {
      if (!first(selector)) return;
      const sheet = Object.assign(new CSSStyleSheet(), { isHighlight: true });
      const rule = sheet.cssRules[sheet.insertRule(":root {}")];
      rule.selectorText = selector + part;
      for (const name of Object.keys(style)) rule.style.setProperty(name, style[name], "important");
      const others = document.adoptedStyleSheets.filter((other) => !other.isHighlight);
      document.adoptedStyleSheets = [...others, sheet];
    },

    async jquery({ always, url, noConflict, removeAll, globalName }) {
      if (!always && window.jQuery !== undefined) return;
      if (url === null) kit.jQuery();
      else await loadScript(url, {});
      if (!noConflict) return;
      const own = window.jQuery.noConflict(removeAll);
      if (globalName !== null) window[globalName] = own;
    },

    async script({ url, contents, type, isAsync }) {
      const properties = { type, async: isAsync };
      if (url === null) await runInline(contents, { ...properties, async: false });
      else if (SCRIPT_TYPE.test(type)) await loadScript(url, properties);
      // The browser never fetches a script of another type.
      else append(document.body, "script", { ...properties, src: url });
    },

    style({ styles }) {
      append(document.head, "style", { textContent: styles });
    },
    remove({ selector }) {
      const element = first(selector);
      if (element) call(element, "remove");
    },
    attribute({ selector, name, value }) {
      const element = first(selector);
      if (element) call(element, "setAttribute", name, value);
    },

    takesLines() {
      let element = document.activeElement;
      while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
      return element instanceof HTMLTextAreaElement || !!element?.isContentEditable;
    },

    // After a call that ran out of time: how far it got. It then goes no further.
    abandon() {
      if (!earlier) return null;
      earlier.abandoned = true;
      return earlier.done;
    },
  };

  const earlier = kit.skraprProgress;
  const progress = (kit.skraprProgress = { done: 0, abandoned: false });
  const began = performance.now();
  const results = [];
  try {
    for (const operation of operations) {
      const runs = !operation.gate || (await holds("condition", operation.gate));
      if (progress.abandoned) break;
      results.push(runs ? { value: (await OPERATIONS[operation.op](operation)) ?? null } : null);
      // The rest goes in a call of its own, so that each task has the whole time limit.
      if (progress.abandoned || performance.now() - began > budgetMs) break;
      progress.done++;
    }
    return { results };
  } catch (error) {
    return { results, error: { ...(error instanceof Failure ? error : thrown("the task", error)) } };
  }
}
