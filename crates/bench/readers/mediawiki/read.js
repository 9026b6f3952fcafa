// The site is that of applications/mediawiki.sh. Its search runs on the server, where no archive can follow.

/** @param {import("../lib/reader.js").Reader} reader */
export async function read(reader) {
  await reader.follow("Category:Places");
  for (const article of await reader.view.locator("#mw-pages li a").allInnerTexts()) {
    await reader.follow(article);
    if (await reader.view.locator(".thumb").count()) {
      await reader.see("a.image img");
      await reader.click("a.image");
      await reader.see(".mw-mmv-image img, #file img");
      await reader.back();
    }
    await reader.click('#catlinks a:has-text("Places")');
  }
  await reader.follow("Main page");
  await reader.follow("Category:Nature");
  await reader.click("#mw-pages li a");
  await reader.follow("View history");
}
