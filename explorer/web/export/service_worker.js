// Stores an exported site for use offline. explorer/export/site.py puts the declaration of SITE before this script.

/** @type {any} */
const worker = self;
/** `directory` is named after the site's content. `paths` lists its files, by language. @type {{directory: string, paths: Record<string, string[]>}} */
const { directory, paths } = worker.SITE;
// Several sites may share one origin.
const cachePrefix = `bayes-explorer ${worker.registration.scope} `;
const cacheName = cachePrefix + directory;
const homeUrl = worker.registration.scope;
/** @type {Map<string, Promise<void>>} */
const downloads = new Map();

/** @param {string} language */
async function downloadFiles(language) {
  const cache = await caches.open(cacheName);
  for (const path of paths[language]) {
    const url = `${directory}/${path}`;
    if (!(await cache.match(url))) await cache.add(url);
  }
  for (const name of await caches.keys())
    if (name.startsWith(cachePrefix) && name !== cacheName) await caches.delete(name);
}

/** The document comes from the network if possible, so that a new version is seen. Other files never change. @param {Request} request */
async function respond(request) {
  if (request.mode !== "navigate") return (await caches.match(request)) ?? fetch(request);
  return fetch(request).catch(async () => (await caches.open(cacheName)).match(homeUrl));
}

worker.addEventListener("install", (/** @type {any} */ event) => {
  const homeRequest = new Request(homeUrl, { cache: "reload" });
  event.waitUntil(
    caches
      .open(cacheName)
      .then((cache) => cache.add(homeRequest))
      .then(() => worker.skipWaiting()),
  );
});
worker.addEventListener("activate", (/** @type {any} */ event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener("fetch", (/** @type {any} */ event) => event.respondWith(respond(event.request)));
worker.addEventListener("message", (/** @type {any} */ event) => {
  const language = event.data;
  const download = downloads.get(language) ?? downloadFiles(language);
  downloads.set(language, download);
  event.waitUntil(
    download.then(
      () => event.source.postMessage(language),
      () => downloads.delete(language),
    ),
  );
});
