// The service worker of a static site. It keeps the page's small files; worker.js keeps the large ones.
const SHELL = `symreg shell ${registration.scope}`;
const MANIFEST = new URL("site.json", registration.scope).href;
const SLOW_MS = 4000;

/** Keep all the files of the version that `manifest` names, or else none, so that what is kept fits together. */
async function keep(manifest) {
  const addresses = (await manifest.json()).shell.map((path) => new URL(path, registration.scope).href);
  const cache = await caches.open(SHELL);
  await cache.addAll(addresses.map((address) => new Request(address, { cache: "no-cache" })));
  for (const request of await cache.keys()) if (!addresses.includes(request.url)) await cache.delete(request);
}

/** The host is asked first, so that a course's changes show at once. */
async function respond(event) {
  const kept = await (await caches.open(SHELL)).match(event.request, { ignoreSearch: true });
  if (!kept) return fetch(event.request);
  const slow = new Promise((resolve) => setTimeout(resolve, SLOW_MS));
  const fresh = await Promise.race([fetch(event.request, { cache: "no-cache" }).catch(() => {}), slow]);
  if (!fresh || !(fresh.ok || fresh.type === "opaqueredirect")) return kept;
  if (event.request.url === MANIFEST) event.waitUntil(keep(fresh.clone()).catch(console.warn));
  return fresh;
}

oninstall = (event) => event.waitUntil(fetch(MANIFEST, { cache: "no-cache" }).then(keep).then(() => skipWaiting()));
onactivate = (event) => event.waitUntil(clients.claim());
onfetch = (event) => event.request.method === "GET" && event.respondWith(respond(event));
