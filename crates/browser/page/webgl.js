// A WebGL context that takes every call and draws nothing. Panoramas, maps and models ask for no files without one,
// and Chromium's own, in software, is slow and runs the page's shaders as native code.

function offerBlindWebGl() {
  const TEXTS = new Map([
    ["VERSION", "WebGL 2.0"],
    ["SHADING_LANGUAGE_VERSION", "WebGL GLSL ES 3.00"],
    ["VENDOR", "WebKit"],
    ["RENDERER", "WebKit WebGL"],
  ]);
  /** @type {Map<unknown, string>} The constants by their values, once a page has asked for a context. */
  const names = new Map();
  /** @type {WeakMap<object, object>} */
  const contexts = new WeakMap();

  /** Those of a common graphics card, since they decide which size of a picture is asked for. @param {number} id */
  function parameter(id) {
    const name = names.get(id) ?? "";
    if (/VIEWPORT|SCISSOR_BOX|_RANGE$/.test(name)) return new Int32Array(4).fill(16384);
    if (name.startsWith("MAX_"))
      return name.endsWith("_SIZE") ? 16384 : /VECTORS|COMPONENTS/.test(name) ? 1024 : 16;
    return TEXTS.get(name) ?? (name.endsWith("_BITS") ? 8 : null);
  }

  /** @param {unknown} _ @param {number} id */
  const status = (_, id) => (names.get(id)?.startsWith("ACTIVE_") ? 0 : true);
  const extension = new Proxy({}, { get: (_, name) => (/^[A-Z]/.test(String(name)) ? 0 : () => ({})) });
  /** @type {Record<string, (...args: any[]) => unknown>} */
  const answers = {
    getParameter: parameter,
    getShaderParameter: status,
    getProgramParameter: status,
    getShaderInfoLog: () => "",
    getProgramInfoLog: () => "",
    getShaderPrecisionFormat: () => ({ rangeMin: 127, rangeMax: 127, precision: 23 }),
    getContextAttributes: () => ({ alpha: true, antialias: true, depth: true, stencil: true }),
    getSupportedExtensions: () => [],
    // A page that knows of no packed textures asks for those that every reader can show.
    getExtension: (name) => (/compress|debug/i.test(name) ? null : extension),
    getAttribLocation: () => 0,
    getError: () => 0,
    isContextLost: () => false,
    checkFramebufferStatus: () => WebGL2RenderingContext.FRAMEBUFFER_COMPLETE,
  };

  /** @param {HTMLCanvasElement | OffscreenCanvas} canvas @param {object} prototype */
  function contextOf(canvas, prototype) {
    const context = Object.create(prototype);
    for (const [name, { value, get }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (typeof value === "number") names.set(value, name);
      const own = get ? undefined : typeof value === "function" ? (answers[name] ?? (() => ({}))) : value;
      if (name !== "constructor")
        Object.defineProperty(context, name, { value: own, writable: true, configurable: true });
    }
    return Object.defineProperties(context, {
      canvas: { value: canvas },
      drawingBufferWidth: { get: () => canvas.width },
      drawingBufferHeight: { get: () => canvas.height },
    });
  }

  for (const { prototype } of [HTMLCanvasElement, OffscreenCanvas]) {
    intercept(prototype, "getContext", (proceed, [kind], canvas) => {
      if (!/webgl/.test(kind)) return proceed();
      const version = kind === "webgl2" ? WebGL2RenderingContext : WebGLRenderingContext;
      if (!contexts.has(canvas)) contexts.set(canvas, contextOf(canvas, version.prototype));
      return contexts.get(canvas);
    });
  }
}
