// What a tab keeps from one document to the next.
(kit, action, origin, entries) => {
  const read = (storage) => {
    const keys = Array.from({ length: storage.length }, (_, index) => storage.key(index));
    return keys.map((key) => [key, storage.getItem(key)]);
  };
  const clear = () => {
    window.name = "";
    sessionStorage.clear();
  };
  try {
    if (action === "read") return [location.origin, read(sessionStorage), read(localStorage)];
    if (action === "clear") {
      // A page may write on its way out, and these listeners run after its own.
      for (const event of ["pagehide", "visibilitychange", "unload"]) addEventListener(event, clear);
      clear();
    }
    if (action === "fill" && window === top && location.origin === origin) {
      for (const [key, value] of entries) {
        if (sessionStorage.getItem(key) === null) sessionStorage.setItem(key, value);
      }
    }
  } catch {
    // A blank or sandboxed document has no storage.
  }
  return ["", [], []];
}
