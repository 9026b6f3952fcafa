// Chance that depends on a page's URL alone. Replay uses this file too, so that a page asks the archive for the
// URLs that it chose at its harvest. A change to the numbers would lose those of all earlier harvests.

/** @param {string} text @returns {number} FNV-1a */
function hash(text) {
  let sum = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) sum = Math.imul(sum ^ text.charCodeAt(i), 0x01000193);
  return sum >>> 0;
}

/** @param {string} url */
function makeChance(url) {
  let state = hash(url);
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
    return (mixed ^ (mixed >>> 13)) >>> 0;
  };
  return {
    fraction: () => next() / 2 ** 32,
    /** @param {ArrayBufferView} array */
    fill(array) {
      const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
      for (let i = 0; i < bytes.length; i++) bytes[i] = next();
      return array;
    },
    uuid: () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (next() % 16).toString(16)),
  };
}
