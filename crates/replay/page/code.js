// Sends code that scripts make through the server's rewriting, so that there is one parser for all scripts.

/** Code without these words has nothing to rewrite. */
const DEPENDS_ON_PLACE = /\b(?:location|top|import|postMessage|eval)\b/;
const SCRIPT_TYPE = /^(?:|module|.*(?:java|ecma|j)script.*)$/i;

/** @typedef {(source: any) => any} Code */

/** Call it before requests are redirected. @param {any} scope @param {Urls} urls @param {Place} place @returns {Code} */
function makeCode(scope, urls, place) {
  const { XMLHttpRequest } = scope;
  const { open, send } = XMLHttpRequest.prototype;
  /** @type {Map<string, string>} Handlers and timers come again and again. */
  const known = new Map();

  /** @param {string} source */
  function rewritten(source) {
    const request = new XMLHttpRequest();
    const address = place.prefix.replace("/web/", "/_messor/script/") + urls.here().href;
    open.call(request, "POST", place.root + address, false);
    send.call(request, source);
    return request.status === 200 ? request.responseText : undefined;
  }

  return (source) => {
    if (typeof source !== "string" || !DEPENDS_ON_PLACE.test(source) || !source.isWellFormed()) return source;
    const code = known.get(source) ?? attempt(() => rewritten(source)) ?? source;
    if (source.length < 1000 && known.size < 1000) known.set(source, code);
    return code;
  };
}

/** A direct `eval` cannot be replaced, so the server rewrites its callers. @param {any} scope @param {Code} code */
function rewriteCode(scope, code) {
  const lastRewritten = (/** @type {any[]} */ args) => changedAt(args, args.length - 1, code);
  patchConstructor(scope, "Function", lastRewritten, {
    apply: (original, self, args) => Reflect.apply(original, self, lastRewritten(args)),
  });
  for (const name of ["setTimeout", "setInterval"]) patchArgument(scope, name, 0, code);
  if (!scope.document) return;

  const script = scope.HTMLScriptElement.prototype;
  /** @param {HTMLScriptElement} element @param {any} content Text, or a node. */
  function prepared(element, content) {
    if (!SCRIPT_TYPE.test(element.type.trim())) return content;
    if (content?.nodeType === Node.TEXT_NODE) content.data = code(content.data);
    return code(content);
  }
  for (const name of ["text", "textContent", "innerText", "innerHTML"]) {
    inherit(script, name);
    patchProperty(script, name, { set: (write, value, element) => write(prepared(element, value)) });
  }
  for (const name of ["append", "appendChild"]) {
    patchMethod(script, name, (proceed, args, element) =>
      proceed(...args.map((each) => prepared(element, each))),
    );
  }
}
