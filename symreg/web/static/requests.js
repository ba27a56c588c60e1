// The page's requests go to `symreg serve`, or on a static site to Pyodide in a worker. Only this file knows which.
import { byId } from "./forms.js";
import { inBrowser } from "./pyodide-host.js";

const MAX_BYTES = 1_000_000;
const MAX_FILE_BYTES = 20_000_000;
const PATIENCE_MS = 3000;

export const site = await (await fetch("site.json", { cache: "no-cache" })).json();
byId("loading").hidden = !site.runtime;
const send = site.runtime ? inBrowser(site.runtime) : toServer;

async function toServer(job, body, signal) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(`api/${job}`, { method: "POST", headers, body, signal }).catch(() => {
    throw new Error("The server does not answer. Start it again with symreg serve; your text is kept.");
  });
  if (response.ok) return response.headers.get("content-type") === "application/json" ? response.json() : response.blob();
  const problem = await response.json().catch(() => ({ error: "symreg failed on this input; see its terminal." }));
  throw new Error(problem.error);
}

function refuseAbove(limit, size) {
  if (size > limit) throw new Error(`The page takes up to ${limit / 1e6} MB: run symreg check on the file.`);
}

/** The answer, which for a file is a Blob. Throws an Error whose message is fit to show. */
export async function ask(job, fields, signal) {
  const body = JSON.stringify(fields);
  refuseAbove(MAX_BYTES, new Blob([body]).size);
  return send(job, body, signal);
}

/** symreg decodes it, so that a file reads here as it does on the command line. */
export async function opened(file) {
  refuseAbove(MAX_FILE_BYTES, file.size);
  const address = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
  return send("open", JSON.stringify({ name: file.name, content: address.split(",")[1] ?? "" }));
}

/**
 * Keeps `region` up to date. From `outdate` until the answer to the newest fields is shown, it is marked as busy.
 * One request is under way at a time, so that each finds what the last one left in symreg's memory.
 */
export function liveAnswer(job, region, show, fail) {
  let version = 0;
  let waiting = null;
  let underWay = null;

  function outdate() {
    version += 1;
    region.ariaBusy = true;
  }

  async function work() {
    while (waiting) {
      const request = waiting;
      waiting = null;
      underWay = new AbortController();
      const present = await ask(job, request.fields, underWay.signal).then(
        (answer) => () => show(answer),
        (error) => () => fail(error.message),
      );
      underWay = null;
      if (request.version !== version) continue;
      present();
      region.ariaBusy = false;
    }
  }

  function update(fields) {
    outdate();
    waiting = { fields, version };
    const outdated = underWay;
    if (outdated) setTimeout(() => outdated.abort(), PATIENCE_MS);
    else work();
  }

  return { outdate, update };
}
