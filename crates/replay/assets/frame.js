// Keeps the banner, the title and the address bar in step with the framed page.
// The page only says where it is. What the banner shows of that place comes from the server.

(() => {
  const PLACE = /^\/web\/(\d+)(?:[a-z]{2}_)?\/(.+)$/;
  const frame = () => document.querySelector("iframe");
  let shown = "";

  addEventListener("message", async ({ source, data }) => {
    const [, stamp, url] = PLACE.exec(String(data?.place)) ?? [];
    if (source !== frame()?.contentWindow || !url) return;
    history.replaceState(null, "", `/web/${stamp}/${url}`);
    document.title = String(data.title || url);
    const banner = `/_messor/banner/${stamp}/${url.split("#")[0]}`;
    // Dots in the path must not lead to any other of our routes.
    if (banner === shown || !new URL(banner, origin).pathname.startsWith(`/_messor/banner/${stamp}/`)) return;
    shown = banner;
    const response = await fetch(banner);
    const markup = await response.text();
    const nav = document.querySelector("nav");
    if (nav && response.ok && shown === banner) nav.innerHTML = markup;
  });

  // The server never sees a fragment.
  function passFragment() {
    const page = frame();
    page?.contentWindow?.location.replace(
      location.href.replace(/^.*?\/web\/\d+\//, /^.*?mp_\//.exec(page.src)?.[0] ?? ""),
    );
  }
  addEventListener("hashchange", passFragment);
  addEventListener("DOMContentLoaded", () => {
    const page = frame();
    if (page && location.hash) page.contentWindow?.location.replace(page.src + location.hash);
    page?.focus();
  });
})();
