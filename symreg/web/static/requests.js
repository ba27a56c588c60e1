const MAX_BYTES = 1_000_000;

/** Ask the server. Throws an Error whose message is fit to show. */
export async function post(job, fields, signal) {
  const body = new Blob([JSON.stringify(fields)], { type: "application/json" });
  if (body.size > MAX_BYTES) throw tooLarge();
  const response = await fetch(`api/${job}`, { method: "POST", body, signal }).catch(() => {
    throw new Error("The server does not answer. Start it again with symreg serve; your text is kept.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ error: "symreg failed on this input; see its terminal." }));
  throw new Error(problem.error);
}

/** The server decodes it, so that a file reads here as it does on the command line. */
export async function textOf(file) {
  if (file.size > MAX_BYTES) throw tooLarge();
  const content = Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte)).join("");
  return (await post("open", { content })).json();
}

function tooLarge() {
  return new Error("The page takes up to 1 MB: run symreg check on the file.");
}

/** A function that asks for `job`, and drops the answer to whatever it asked before. */
export function latestOnly(job, region, show, fail) {
  let newest = null;
  return async (fields) => {
    newest?.abort();
    const mine = (newest = new AbortController());
    region.setAttribute("aria-busy", "true");
    try {
      const answer = await (await post(job, fields, mine.signal)).json();
      if (mine === newest) show(answer);
    } catch (error) {
      if (mine === newest) fail(error.message);
    }
    if (mine === newest) region.setAttribute("aria-busy", "false");
  };
}
