// Follows a page's timers and changes from its start, so that `kit.settle` can wait for their end.
(kit) => {
  if (window !== top) return;
  // A timer that has fired twice, over this long, is a clock or a poll. It is not waited for again.
  const RECURRING_MS = 2000;
  // A page that changes for this long, with no timer to wait for, is animated.
  const ANIMATED_MS = 2000;
  const now = performance.now.bind(performance);
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);

  let lastChange = now();
  let isAnimated = false;
  const observer = new MutationObserver(() => (lastChange = now()));
  const observe = (root) =>
    observer.observe(root, { childList: true, characterData: true, subtree: true });
  observe(document);

  const timers = new Map();
  const firings = new Map();
  const recurring = new Set();
  const fire = (id) => {
    const timer = timers.get(id);
    if (!timer) return;
    if (!timer.repeats) timers.delete(id);
    if (recurring.has(timer.key)) return;
    lastChange = now();
    if (!firings.has(timer.key)) firings.set(timer.key, lastChange - timer.delay);
    else if (lastChange - firings.get(timer.key) >= RECURRING_MS) recurring.add(timer.key);
  };

  // A proxy still looks like the browser's own function.
  const wrap = (owner, name, apply) => (owner[name] = new Proxy(owner[name], { apply }));
  for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
    wrap(window, name, (start, _, [task, delay, ...rest]) => {
      if (typeof task !== "function") return start(task, delay, ...rest);
      const tracked = (...args) => {
        fire(id);
        return task.apply(window, args);
      };
      const id = start(tracked, delay, ...rest);
      const key = `${delay} ${sourceOf(task).slice(0, 200)}`;
      timers.set(id, { key, repeats, delay: Number(delay) || 0 });
      return id;
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, (clear, _, [id]) => {
      timers.delete(id);
      return clear(id);
    });
  }
  wrap(Element.prototype, "attachShadow", (attach, host, args) => {
    const root = attach.apply(host, args);
    observe(root);
    return root;
  });

  // Resolves once no timer of up to `timerMs` is due and nothing has changed for `quietMs`.
  kit.settle = async (timerMs, quietMs, limitMs) => {
    const isAwaited = (timer) => timer.delay <= timerMs && !recurring.has(timer.key);
    const began = now();
    let lastTimer = began;
    firings.clear();
    // What a response that has just arrived sets off takes a moment to show.
    do {
      await kit.sleep(20);
      if ([...timers.values()].some(isAwaited)) lastTimer = now();
      else if (now() - lastChange >= quietMs) return true;
      else if (now() - lastTimer >= (isAnimated ? 4 * quietMs : ANIMATED_MS)) {
        isAnimated = true;
        return true;
      }
    } while (now() - began < limitMs);
    return false;
  };
}
