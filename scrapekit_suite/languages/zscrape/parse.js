// Runs a parser on one page, and returns its result.
async (kit, source, html, info) => {
  const window = kit.detach(html, info.href);
  const $ = window.jQuery;
  $.fn.size = function () {
    return this.length;
  };
  $.fn.andSelf = $.fn.addBack;
  // Left to itself, a collection inside a result would be written with all of jQuery's records.
  $.fn.toJSON = $.fn.toArray;
  // Also for code that a parser compiles itself, which sees only the real global scope.
  Object.assign(globalThis, { $, jQuery: $, zscrape: info });
  window.zscrape = info;
  try {
    const parser = Function(`with (arguments[0]) return (${source}\n)`).call(window, window);
    return await parser.call(window, $, window);
  } finally {
    kit.tidy();
    // An endless chain of promises that the parser left behind must fail this page, not the next.
    await new Promise((done) => setTimeout(done));
  }
}
