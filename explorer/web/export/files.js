// The export's gzipped files: embedded in the document, or on a site, beside it.

/** @param {Response} response */
const decompress = (response) =>
  new Response(
    /** @type {ReadableStream} */ (response.body).pipeThrough(new DecompressionStream("gzip")),
  ).arrayBuffer();

/** @type {Map<string, HTMLScriptElement>} */
const embeddedFiles = new Map(
  [.../** @type {NodeListOf<HTMLScriptElement>} */ (document.querySelectorAll("script[data-path]"))].map((script) => [
    script.dataset.path ?? "",
    script,
  ]),
);

/** @param {HTMLScriptElement} script */
function readEmbedded(script) {
  const text = atob(script.text);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return decompress(new Response(bytes));
}

/** Returns a blob URL for each embedded asset, by path. */
export async function createAssetUrls() {
  /** @type {Record<string, string>} */
  const mediaTypes = { css: "text/css", js: "text/javascript", woff: "font/woff" };
  /** @type {Map<string, string>} */
  const urls = new Map();
  for (const [path, script] of embeddedFiles) {
    const type = mediaTypes[path.slice(path.lastIndexOf(".") + 1)];
    if (type) urls.set(path, URL.createObjectURL(new Blob([await readEmbedded(script)], { type })));
  }
  return urls;
}

/** @param {string} path @param {string} dataDirectory @returns {Promise<Chunk>} */
export async function loadChunk(path, dataDirectory) {
  const script = embeddedFiles.get(path);
  const buffer = await (script ? readEmbedded(script) : fetch(`${dataDirectory}/${path}`).then(decompress));
  let offset = 4 + new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, offset - 4)));
  const blobs = new Map();
  for (const [id, length] of header.blob_lengths) {
    blobs.set(id, new Uint8Array(buffer, offset, length));
    offset += length;
  }
  return { ...header, blobs };
}
