// Gives a page the random numbers that it had at its harvest, and knows which words of a URL came from chance or
// from the screen. The server lets another capture differ in those words alone.

/** How many of the last random values are looked for. */
const REMEMBERED = 24;
/** A shorter word could be part of one by accident. */
const SHORTEST_RANDOM = 6;

/** @param {any} scope @param {string} url @returns {(url: URL) => string[]} */
function watchChoices(scope, url) {
  const chance = makeChance(url);
  /** @type {(number | string)[]} */
  const thrown = [];
  let throws = 0;
  const noted = (/** @type {number | string} */ value) => {
    thrown[throws++ % REMEMBERED] = value;
    return value;
  };
  scope.Math.random = () => noted(chance.fraction());
  patchMethod(scope.Crypto.prototype, "getRandomValues", (proceed, args) => chance.fill(proceed(...args)));
  patchMethod(scope.Crypto.prototype, "randomUUID", () => noted(chance.uuid()));

  /** @type {Set<string>} Only until the script returns, since any id may equal a width. */
  const sizes = new Set();
  const measured = {
    get(/** @type {() => number} */ read) {
      const size = read();
      if (sizes.size === 0) queueMicrotask(() => sizes.clear());
      for (const scale of [1, scope.devicePixelRatio]) sizes.add(String(Math.round(size * scale)));
      return size;
    },
  };
  for (const side of ["Width", "Height"]) {
    for (const name of [`inner${side}`, `outer${side}`]) patchProperty(scope, name, measured);
    for (const name of [side.toLowerCase(), `avail${side}`])
      patchProperty(scope.Screen?.prototype, name, measured);
    patchProperty(scope.Element?.prototype, `client${side}`, {
      get: (read, element) => (/^(?:html|body)$/.test(element.localName) ? measured.get(read) : read()),
    });
  }

  return ({ pathname, search }) => {
    const rest = pathname + search;
    const screen = (rest.match(/\d{3,}/g) ?? []).filter((number) => sizes.has(number));
    const words = rest.match(new RegExp(`[a-z\\d]{${SHORTEST_RANDOM},}`, "g")) ?? [];
    const random = (words.length ? thrown : []).flatMap((value) => {
      if (typeof value === "string") return rest.includes(value) ? [value] : [];
      const spellings = [10, 16, 36].map((base) => value.toString(base).slice(2));
      return words.filter((word) => spellings.some((digits) => digits.includes(word)));
    });
    return [...screen, ...random];
  };
}
