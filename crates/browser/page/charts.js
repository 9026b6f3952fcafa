// Finds the shapes of a chart on a canvas, which only its pixels show: patches of one colour.

/** @param {Clock} clock */
function findCharts(clock) {
  /** Pixels between the points that are looked at. */
  const STEP = 3;
  const MOST_SHAPES = 100;
  const MOST_PIXELS = 4e6;
  /** @type {WeakSet<object>} Those that were drawn on with shapes. */
  const filled = new WeakSet();
  /** @type {WeakSet<object>} A map or a photo has endless patches, and its pixels may be closed to the page. */
  const pictorial = new WeakSet();
  /** @type {WeakMap<Element, {requests: number, spots: number[][]}>} */
  const studied = new WeakMap();

  /** @param {string} name @param {WeakSet<object>} canvases */
  const noteUse = (name, canvases) =>
    intercept(CanvasRenderingContext2D.prototype, name, (proceed, _, self) => {
      canvases.add(self.canvas);
      return proceed();
    });
  noteUse("fill", filled);
  noteUse("fillRect", filled);
  noteUse("drawImage", pictorial);
  noteUse("createPattern", pictorial);

  /** The points of each patch that lie well inside it. @param {ImageData} image */
  function patchesOf({ data, width, height }) {
    const pixels = new Uint32Array(data.buffer);
    const across = STEP * width;
    const isInside = (/** @type {number} */ at) =>
      [-1, 1, -width, width].every((offset) => pixels[at + 2 * offset] === pixels[at]);
    /** @type {Set<number>} */
    const left = new Set();
    for (let y = STEP; y < height - STEP; y += STEP) {
      for (let at = y * width + STEP; at < (y + 1) * width - STEP; at += STEP) {
        if (pixels[at] !== 0 && isInside(at)) left.add(at);
      }
    }
    const patches = [];
    for (const start of left) {
      const patch = [start];
      left.delete(start);
      for (const at of patch) {
        for (const next of [at - STEP, at + STEP, at - across, at + across]) {
          if (pixels[next] === pixels[start] && left.delete(next)) patch.push(next);
        }
      }
      patches.push(patch);
    }
    return patches;
  }

  /** As shares of its width and height, the largest shapes first. @param {HTMLCanvasElement} canvas */
  function spotsOn(canvas) {
    const { width, height } = canvas;
    const context = canvas.getContext("2d");
    if (!context || width * height === 0 || width * height > MOST_PIXELS) return [];
    const patches = patchesOf(context.getImageData(0, 0, width, height));
    const middles = patches.sort((a, b) => b.length - a.length).map((patch) => patch[patch.length >> 1]);
    return middles.slice(0, MOST_SHAPES).map((at) => [(at % width) / width, at / width / height]);
  }

  /** @param {HTMLCanvasElement} canvas @returns {Move[]} */
  return (canvas) => {
    if (!filled.has(canvas) || pictorial.has(canvas) || !isStage(canvas.getBoundingClientRect())) return [];
    const { requests } = clock.counts;
    // Only new data gives it other shapes.
    if (studied.get(canvas)?.requests !== requests) studied.set(canvas, { requests, spots: spotsOn(canvas) });
    return (studied.get(canvas)?.spots ?? []).map(([across, down]) => ({
      element: canvas,
      way: "spot",
      // Digits are no part of a name.
      text: `${across} ${down}`.replace(/\d/g, (digit) => "abcdefghij"[+digit]),
      make: () => click(canvas, false, pointIn(canvas, across, down)),
    }));
  };
}
