// Reads the response of the page route: see server/protocol.py.

/** @param {Uint8Array[]} chunks */
function concatenateChunks(chunks) {
  if (chunks.length === 1 && chunks[0].byteOffset % 4 === 0) return chunks[0];
  const bytes = new Uint8Array(chunks.reduce((total, chunk) => total + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/**
 * Returns the final message and the bytes after it, calling `onStatus` for each status message before it.
 * @param {Response} response
 * @param {(status: {progress: number, is_waiting: boolean}) => void} onStatus
 * @returns {Promise<{message: PageMessage, packedPage: Uint8Array}>}
 */
export async function readMessages(response, onStatus) {
  const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
  /** @type {Uint8Array[]} */
  let chunks = [];
  /** @type {PageMessage | undefined} */
  let message;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    chunks.push(read.value);
    while (!message) {
      const bytes = concatenateChunks(chunks);
      const end = bytes.length < 4 ? Infinity : 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
      if (bytes.length < end) break;
      const parsed = JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)));
      chunks = [bytes.slice(end)];
      if (parsed.status) onStatus(parsed.status);
      else message = parsed;
    }
  }
  if (!message) throw new TypeError("The response ended before its final message.");
  return { message, packedPage: concatenateChunks(chunks) };
}
