// Calls to the server. Paths are relative, so they carry the token.

const GONE = "The workbench does not respond. Is `scrapekit workbench` still running?";
// Each tab has a page of its own on the server.
const TAB = crypto.randomUUID();

export async function call(name, values = {}) {
  let result;
  try {
    const response = await fetch(`api/${name}?tab=${TAB}`, { method: "POST", body: JSON.stringify(values) });
    result = await response.json();
  } catch {
    throw new Error(GONE);
  }
  if (result.error) throw new Error(result.error);
  return result;
}

// Runs `work` one at a time. Of the requests that come meanwhile, only the last is kept.
export function latestOnly(work) {
  let waiting = null;
  let isBusy = false;
  const ask = async (...values) => {
    waiting = values;
    if (isBusy) return;
    isBusy = true;
    try {
      while (waiting) {
        const next = waiting;
        waiting = null;
        await work(...next);
      }
    } finally {
      isBusy = false;
    }
  };
  ask.hasWaiting = () => waiting !== null;
  return ask;
}

addEventListener("pagehide", () => fetch(`api/leave?tab=${TAB}`, { method: "POST", keepalive: true }));
