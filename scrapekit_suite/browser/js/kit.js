// The runtime of every document. It runs before the page, so what it keeps here is still genuine.
(name, loadJQuery) => {
  const { parse, stringify: genuineStringify } = JSON;
  const { defineProperty } = Object;
  const evalGlobally = eval;
  const Compile = Function;
  const GenuinePromise = Promise;
  const later = setTimeout.bind(window);

  // Old libraries give every array a `toJSON` that turns it into text.
  const stringify = (value) => {
    const owners = [Object.prototype, Array.prototype, String.prototype, Number.prototype];
    const added = owners.map((owner) => Object.getOwnPropertyDescriptor(owner, "toJSON"));
    owners.forEach((owner, index) => added[index] && delete owner.toJSON);
    try {
      return genuineStringify(value);
    } finally {
      owners.forEach((owner, index) => added[index] && defineProperty(owner, "toJSON", added[index]));
    }
  };

  const consoleHelpers = {
    $: (css, root = document) => root.querySelector(css),
    $$: (css, root = document) => [...root.querySelectorAll(css)],
    $x(xpath, root = document) {
      const result = document.evaluate(xpath, root);
      if (result.resultType === result.NUMBER_TYPE) return result.numberValue;
      if (result.resultType === result.STRING_TYPE) return result.stringValue;
      if (result.resultType === result.BOOLEAN_TYPE) return result.booleanValue;
      const nodes = [];
      for (let node; (node = result.iterateNext()); ) nodes.push(node);
      return nodes;
    },
  };

  // A page's top-level `const $` is not on `window`, so only code can tell whether there is one.
  let probes;
  const pageDefines = (key) => {
    probes ??= evalGlobally("({$: () => typeof $, $$: () => typeof $$, $x: () => typeof $x})");
    return probes[key]() !== "undefined";
  };

  // `with` asks this at each use of a name, so jQuery takes over the moment that it is loaded.
  const hidden = {};
  const helpers = { __proto__: null, [Symbol.unscopables]: hidden };
  for (const key of Object.keys(consoleHelpers)) {
    defineProperty(hidden, key, { get: () => pageDefines(key) });
    defineProperty(helpers, key, {
      get: () => consoleHelpers[key],
      set: (value) => (window[key] = value),
    });
  }

  const withHelpers = (code) => evalGlobally(`with (this.${name}.helpers) {${code}\n}`);

  const parses = (code) => {
    try {
      return Boolean(Compile(code));
    } catch {
      return false;
    }
  };

  // Only a parser can tell a last `;` from one in a string, so each candidate is tried.
  const asExpression = (text) => {
    const ends = text.matchAll(/;(?=(?:[\s;]|\/\/.*(?!.)|\/\*(?:(?!\*\/)[^])*\*\/)*$)/g);
    const candidates = [...ends].map((end) => text.slice(0, end.index));
    return [...candidates, text].find((code) => parses(`(${code}\n)`));
  };

  const kit = {
    helpers,
    stringify,
    loadJQuery,
    sleep: (ms) => new GenuinePromise((resolve) => later(resolve, ms)),

    expression(text, strict = false) {
      const code = text.includes(";") ? (asExpression(text) ?? text) : text;
      return withHelpers(`(() => {${strict ? '"use strict";' : ""} return (${code}\n)})()`);
    },

    script(text) {
      const code = asExpression(text);
      let value;
      if (code !== undefined) value = withHelpers(`(${code}\n)`);
      // An `eval` of its own keeps a script's "use strict", and its braces, its own business.
      else value = withHelpers(`eval(${stringify(text)})`);
      return typeof value === "function" ? value() : value;
    },

    jQuery() {
      loadJQuery(window);
      return window.jQuery;
    },

    describe(error) {
      try {
        if (typeof error !== "object" || error === null) return String(error);
        if (!error.message) return stringify(error);
        return error.name ? `${error.name}: ${error.message}` : String(error.message);
      } catch {
        return "an error that cannot be shown";
      }
    },

    // Replaced in pages that are hidden until something needs their layout.
    reveal() {},

    // The result is text: `=` and the JSON of the result, or `!` and what was thrown.
    async call(task, args) {
      try {
        return "=" + (stringify(await task(kit, ...parse(args))) ?? "null");
      } catch (error) {
        return "!" + stringify(kit.describe(error));
      }
    },
  };

  if (!(name in window)) defineProperty(window, name, { value: kit });
}
