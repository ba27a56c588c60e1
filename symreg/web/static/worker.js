// symreg under Pyodide, off the page's thread.
const PACKAGES = "/lib/python3.14/site-packages";
const POLLS_PER_TICK = 2000;
const fetchFromHost = self.fetch.bind(self);
const address = (file) => new URL(file.path, location.href).href;
const report = (text, done, total) => postMessage({ progress: { text, done, total } });
const store = self.caches?.open(`symreg runtime ${new URL(".", location.href)}`).catch(() => undefined);
const fetched = new Set();
let python;

class DownloadError extends Error {}

async function download(file, count) {
  const response = await fetchFromHost(address(file));
  const counter = new TransformStream({
    transform(chunk, output) {
      count(chunk.length);
      output.enqueue(chunk);
    },
  });
  const blob = await new Response(response.body.pipeThrough(counter)).blob();
  // A hotel's login page answers every request, and must not be kept in the place of a file.
  if (!response.ok || blob.size !== file.size) throw new Error(`the host did not send ${file.path}`);
  await (await store)?.put(address(file), new Response(blob)).catch(console.warn);
  return blob;
}

/** The files as Blobs, from the last visit if they were kept. */
async function obtain(files, text) {
  const kept = await Promise.all(files.map(async (file) => (await (await store)?.match(address(file)))?.blob()));
  const total = files.reduce((sum, file, at) => sum + (kept[at] ? 0 : file.size), 0);
  let done = 0;
  const count = (bytes) => report(text, (done += bytes), total);
  return Promise.all(files.map((file, at) => kept[at] ?? download(file, count))).catch((error) => {
    throw new DownloadError(`The download failed (${error.message}). Try again when you are online; your text is kept.`);
  });
}

async function forgetOldVersions(files) {
  const cache = await store;
  const current = new Set(files.map(address));
  for (const request of (await cache?.keys()) ?? []) if (!current.has(request.url)) await cache.delete(request);
}

async function unpack(pyodide, blobs) {
  for (const blob of blobs) pyodide.unpackArchive(await blob.arrayBuffer(), "zip", { extractDir: PACKAGES });
  pyodide.pyimport("importlib").invalidate_caches();
}

async function start({ loader, module, wasm, library, lock, archives }) {
  const needed = archives.filter((archive) => !archive.wantedBy);
  const [[binary, standard, ...blobs], { loadPyodide }, { default: createPyodideModule }] = await Promise.all([
    obtain([wasm, library, ...needed], "Downloading symreg. You can type already."),
    import(address(loader)),
    import(address(module)),
  ]);
  await forgetOldVersions([wasm, library, ...archives]);
  report("Starting symreg. You can type already.");
  // Pyodide fetches two files, which are at hand. It can ask for nothing else, of any host.
  self.fetch = async (url) => {
    if (String(url).endsWith("/python_stdlib.zip")) return new Response(standard);
    if (!String(url).endsWith("/pyodide.asm.wasm")) throw new TypeError(`${url} is not a part of this site`);
    const unzipped = binary.stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(unzipped, { headers: { "content-type": "application/wasm" } });
  };
  const here = new URL(".", location.href).href;
  const pyodide = await loadPyodide({ indexURL: here, packageBaseUrl: here, lockFileContents: lock, createPyodideModule });
  await unpack(pyodide, blobs);
  const symreg = pyodide.pyimport("symreg.web.browser");
  symreg.start();
  tickWhileRunning(pyodide, symreg.TICK);
  return { pyodide, symreg };
}

/** Python reads this buffer as it runs. A shared one would need headers that a static host does not send. */
function tickWhileRunning(pyodide, signal) {
  let polls = 0;
  pyodide.setInterruptBuffer({
    get 0() {
      return ++polls % POLLS_PER_TICK ? 0 : signal;
    },
    set 0(_) {},
  });
}

async function answer(runtime, job, body) {
  const { pyodide, symreg } = await (python ??= start(runtime));
  postMessage({ isWorking: true });
  const reply = symreg.answer(job, body);
  if (typeof reply !== "string") {
    const result = new Blob([reply.toJs()]);
    reply.destroy();
    return { result };
  }
  const { needs, ...outcome } = JSON.parse(reply);
  const extras = runtime.archives.filter(({ wantedBy }) => wantedBy === needs && !fetched.has(needs));
  if (!extras.length) return outcome;
  try {
    await unpack(pyodide, await obtain(extras, "Downloading what this needs, once."));
  } catch (error) {
    return { error: error.message };
  }
  fetched.add(needs);
  return answer(runtime, job, body);
}

onmessage = async ({ data: { runtime, job, body } }) => {
  try {
    postMessage(await answer(runtime, job, body));
  } catch (error) {
    console.error(error);
    const cause = String(error.message ?? error).trim().split("\n").pop();
    postMessage({ failure: error instanceof DownloadError ? cause : `symreg failed: ${cause}` });
  }
};
