// Calls to the server. Paths are relative, so they carry the token.

const GONE = "The workbench does not answer. Is `scrapekit workbench` still running?";

export async function call(name, values = {}) {
  let answer;
  try {
    const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(values) });
    answer = await response.json();
  } catch {
    throw new Error(GONE);
  }
  if (answer.error) throw new Error(answer.error);
  return answer;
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
