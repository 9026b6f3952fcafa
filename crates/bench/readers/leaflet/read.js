/** @param {import("../lib/reader.js").Reader} reader */
export async function read(reader) {
  await reader.follow("history");
  await reader.follow("map");
  await reader.click(".leaflet-marker-icon");
  await reader.see(".leaflet-popup img");
  await reader.click(".leaflet-popup-close-button");
  await reader.zoomAndPan("#map", ".leaflet-control-zoom-in", 3);
  await reader.follow("visit");
}
