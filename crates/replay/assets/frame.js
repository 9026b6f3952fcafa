// Keeps the banner, the title and the address bar in step with the framed page.
// The page only says where it is. What the banner shows of that place comes from the server.

(() => {
  const frame = () => document.querySelector("iframe");
  let [shown, next] = ["", ""];

  /** @param {string} place @param {unknown} title */
  async function show(place, title) {
    const { pathname, search, hash } = new URL(place, origin);
    const [, stamp, url] = /^\/web\/(\d+)(?:[a-z]{2}_)?\/(.+)$/.exec(pathname + search) ?? [];
    if (!url) return;
    history.replaceState(null, "", `/web/${stamp}/${url}${hash}`);
    document.title = String(title || url);
    const banner = `/_messor/banner/${stamp}/${url}`;
    if (banner === shown) return;
    shown = banner;
    hideOutside();
    const response = await fetch(banner);
    const markup = await response.text();
    const nav = document.querySelector("nav");
    if (nav && response.ok && shown === banner) nav.innerHTML = markup;
  }

  /** Only a link that writes or calls is safe to offer. @param {string} url */
  function showOutside(url) {
    const link = document.querySelector(".outside a");
    if (!link) return;
    link.textContent = url.slice(0, 200);
    if (/^(?:mailto|tel|sms):/i.test(url)) link.setAttribute("href", url);
    else link.removeAttribute("href");
    link.parentElement?.removeAttribute("hidden");
  }
  const hideOutside = () => document.querySelector(".outside")?.setAttribute("hidden", "");

  addEventListener("message", ({ source, data }) => {
    if (data?.messor === "outside") showOutside(String(data.url));
    if (source !== frame()?.contentWindow) return;
    if (data?.messor === "next") next = String(data.place);
    if (data?.messor !== "place") return;
    next = "";
    show(String(data.place), data.title);
  });

  // The server never sees a fragment. It must be there before the page's scripts run, or they miss their route.
  const parsing = new MutationObserver(() => {
    const page = frame();
    if (!page) return;
    parsing.disconnect();
    if (!location.hash) return;
    // A new address for the same frame would race with the load that it has begun.
    const routed = /** @type {HTMLIFrameElement} */ (page.cloneNode());
    routed.src += location.hash;
    page.replaceWith(routed);
  });
  parsing.observe(document, { subtree: true, childList: true });

  addEventListener("DOMContentLoaded", () => {
    const page = frame();
    if (!page) return;
    const prefix = page.src.slice(0, page.src.indexOf("mp_/") + "mp_/".length);
    const passFragment = () =>
      page.contentWindow?.location.replace(location.href.replace(/^.*?\/web\/\d+\//, prefix));
    addEventListener("hashchange", passFragment);
    page.addEventListener("load", () => next && show(next, ""));
    document.querySelector(".outside button")?.addEventListener("click", hideOutside);
    page.focus();
  });
})();
