// A site's cookies, which last as long as the tab.

/**
 * @typedef {object} Jar
 * @property {"" | "again" | "later"} route Once a script has set a cookie: how the server is to load its page anew.
 */

/**
 * Call it before storage is separated.
 * @param {any} scope @param {Urls} urls @param {Jar} jar @param {string[]} sent What the page's own response set.
 */
function keepCookies(scope, urls, jar, sent) {
  const { hostname } = urls.here();
  /** Each is kept under its path and its name. */
  const cookies = makeStorage(
    attempt(() => scope.sessionStorage),
    `cookie ${hostname.replace(/^www\./, "")} `,
  );

  /** @param {string} text @returns {boolean} Whether anything changed. */
  function set(text) {
    const option = (/** @type {string} */ name) =>
      new RegExp(`;\\s*${name}\\s*=([^;]*)`, "i").exec(text)?.[1].trim();
    const domain = option("domain")?.replace(/^\./, "").toLowerCase() || hostname;
    // Libraries find their site's own domain by trying ever longer ones.
    if (domain !== hostname && !(hostname.endsWith(`.${domain}`) && domain.includes("."))) return false;
    const pair = text.split(";")[0].trim();
    const path = option("path")?.match(/^\/.*/)?.[0] ?? urls.here().pathname.replace(/\/[^/]*$/, "");
    const age = option("max-age");
    const isOver = age === undefined ? Date.parse(option("expires") ?? "") <= Date.now() : Number(age) <= 0;
    const key = `${path || "/"};${pair.split("=")[0]}`;
    const before = cookies.getItem(key);
    if (isOver) cookies.removeItem(key);
    else cookies.setItem(key, pair);
    return cookies.getItem(key) !== before;
  }

  function get() {
    const here = `${urls.here().pathname}/`;
    const all = Object.entries(cookies).map(([key, pair]) => [key.split(";")[0].replace(/\/?$/, "/"), pair]);
    const own = all.filter(([path]) => here.startsWith(path)).sort(([a], [b]) => b.length - a.length);
    return own.map(([, pair]) => pair).join("; ");
  }

  sent.forEach(set);
  patchProperty(scope.Document.prototype, "cookie", {
    get,
    set(_, value) {
      jar.route = set(String(value)) ? "again" : jar.route || "later";
    },
  });
}
