/** @param {import("../lib/reader.js").Reader} reader */
export async function read(reader) {
  await reader.follow("painter");
  await reader.follow("painting");
  await reader.zoomAndPan("#viewer", '[title="Zoom in"]', 4);
  await reader.follow("visit");
}
