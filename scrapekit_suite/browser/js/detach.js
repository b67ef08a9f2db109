// Gives a downloaded page a document and a window of its own, without loading it. One page is
// open at a time: `kit.detach` first clears away all that the last one left.
(kit) => {
  const { defineProperty, getOwnPropertyDescriptor } = Object;
  const real = window;
  const ownGlobals = new Set(Reflect.ownKeys(real));
  const replaceable = [...ownGlobals]
    .map((key) => [key, getOwnPropertyDescriptor(real, key)])
    .filter(([key, { writable }]) => writable && /^[a-z]/.test(String(key)));
  const timers = new Set();
  let page = null;

  // A parsed document has no address, so every property that needs one is redirected.
  const resolve = (text, base) => URL.parse(text, base ?? baseUrl());
  const baseUrl = () => {
    const written = page.bases.length && page.parsed.querySelector("base[href]");
    return (written && resolve(written.getAttribute("href"), page.url)?.href) || page.url;
  };
  const redefine = (kind, name, get, set) =>
    defineProperty(kind.prototype, name, set ? { get, set } : { get });

  const URL_ATTRIBUTES = {
    href: [HTMLAnchorElement, HTMLAreaElement, HTMLLinkElement],
    src: [HTMLImageElement, HTMLScriptElement, HTMLIFrameElement, HTMLFrameElement, HTMLEmbedElement]
      .concat([HTMLInputElement, HTMLMediaElement, HTMLSourceElement, HTMLTrackElement]),
    action: [HTMLFormElement],
    formAction: [HTMLButtonElement, HTMLInputElement],
    cite: [HTMLQuoteElement, HTMLModElement],
    data: [HTMLObjectElement],
    poster: [HTMLVideoElement],
  };
  for (const [name, kinds] of Object.entries(URL_ATTRIBUTES)) {
    for (const kind of kinds) {
      redefine(kind, name, function () {
        const written = Element.prototype.getAttribute.call(this, name);
        if (!written && /action/i.test(name)) return page.url;
        return written === null ? "" : (resolve(written)?.href ?? written);
      });
    }
  }
  redefine(HTMLBaseElement, "href", function () {
    return resolve(this.getAttribute("href") ?? "", page.url)?.href ?? this.getAttribute("href");
  });
  redefine(Node, "baseURI", baseUrl);

  const URL_PARTS = "origin protocol username password host hostname port pathname search hash";
  for (const kind of [HTMLAnchorElement, HTMLAreaElement]) {
    kind.prototype.toString = function () {
      return this.href;
    };
    for (const part of URL_PARTS.split(" ")) {
      const get = function () {
        return URL.parse(this.href)?.[part] ?? (part === "protocol" ? ":" : "");
      };
      redefine(kind, part, get, function (value) {
        const url = URL.parse(this.href);
        if (url && Reflect.set(url, part, value)) this.href = url.href;
      });
    }
  }

  // `document.location` cannot be redefined, so scripts get a proxy of the document. These keep
  // them from ever meeting the real one, and the DOM from meeting the proxy.
  const wrap = (value) => (value === page.parsed ? page.document : value);
  const unwrap = (value) => (value === page.document ? page.parsed : value);
  const translating = (original) =>
    function (...args) {
      return wrap(original.apply(unwrap(this), args.map(unwrap)));
    };
  const TAKE_A_DOCUMENT = [
    [Node, "compareDocumentPosition contains getRootNode isEqualNode isSameNode"],
    [MutationObserver, "observe"],
    [Range, "selectNodeContents setEnd setStart"],
    [XMLSerializer, "serializeToString"],
    [XPathEvaluator, "evaluate"],
    [XPathExpression, "evaluate"],
  ];
  for (const [{ prototype }, names] of TAKE_A_DOCUMENT) {
    for (const name of names.split(" ")) prototype[name] = translating(prototype[name]);
  }
  const ownerOf = getOwnPropertyDescriptor(Node.prototype, "ownerDocument").get;
  redefine(Node, "ownerDocument", function () {
    return wrap(ownerOf.call(this));
  });

  const isMethod = (value) => typeof value === "function" && !value.prototype;

  const documentFor = (parsed, own) =>
    new Proxy(parsed, {
      get(_, key) {
        if (key in own) return own[key];
        const value = parsed[key];
        return isMethod(value) ? translating(value) : value;
      },
      set: (_, key, value) => key in own || Reflect.set(parsed, key, value),
    });

  // A name that neither has is left to the real global scope, so that a typo is still an error.
  const windowFor = (own) =>
    new Proxy(own, {
      has: (_, key) => key in own || key in real,
      get(_, key) {
        if (key in own) return own[key];
        const value = real[key];
        return isMethod(value) && ownGlobals.has(key) && key !== "eval" && key !== "Proxy"
          ? value.bind(real)
          : value;
      },
    });

  const removeComments = (root) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_COMMENT);
    const comments = [];
    while (walker.nextNode()) comments.push(walker.currentNode);
    for (const comment of comments) comment.remove();
    if (comments.length) Node.prototype.normalize.call(root);
  };

  const timed = (start) => (task, ...rest) => {
    const timer = start(task, ...rest);
    timers.add(timer);
    return timer;
  };

  kit.tidy = () => {
    for (const timer of timers) clearTimeout(timer);
    timers.clear();
    for (const key of Reflect.ownKeys(real)) if (!ownGlobals.has(key)) delete real[key];
    for (const [key, first] of replaceable) {
      if (real[key] !== first.value) defineProperty(real, key, first);
    }
    if (real.name) real.name = "";
  };

  kit.detach = (html, url) => {
    kit.tidy();
    const parsed = new DOMParser().parseFromString(html, "text/html");
    const location = new URL(url);
    const own = { __proto__: null, location };
    const window = windowFor(own);
    const address = { location, URL: url, documentURI: url, domain: location.hostname };
    const document = documentFor(parsed, { __proto__: null, ...address, defaultView: window });
    page = { url, parsed, document, bases: parsed.getElementsByTagName("base") };

    const roots = [parsed];
    for (const root of roots) {
      removeComments(root);
      for (const template of root.querySelectorAll("template")) {
        if (template.content) roots.push(template.content);
      }
    }
    defineProperty(parsed.documentElement, "parentNode", { value: document });

    for (const name of ["window", "self", "top", "parent", "globalThis"]) own[name] = window;
    Object.assign(own, { document, origin: location.origin });
    Object.assign(own, { setTimeout: timed(setTimeout), setInterval: timed(setInterval) });
    own.requestAnimationFrame = own.requestIdleCallback = (task) => own.setTimeout(task);
    own.cancelAnimationFrame = own.cancelIdleCallback = (timer) => clearTimeout(timer);
    kit.loadJQuery(window);
    return window;
  };
}
