// Makes PNG pictures, no two alike, so that a harvester cannot take them for copies.

import { createHash } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";

const SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex");

/** @param {number} number */
function fourBytes(number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

/**
 * @param {string} type
 * @param {Buffer} data
 */
function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([fourBytes(data.length), body, fourBytes(crc32(body))]);
}

/**
 * A mosaic of 32 by 32 colours, which follow from `name`. Bundlers would inline a simpler picture.
 * @param {string} name
 * @returns {Buffer}
 */
export function picture(name, width = 512, height = 384) {
  const colours = createHash("shake256", { outputLength: 32 * 32 * 3 })
    .update(name)
    .digest();
  const rowLength = 1 + 3 * width;
  const rows = Buffer.alloc(rowLength * height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const cell = 32 * Math.floor((32 * y) / height) + Math.floor((32 * x) / width);
      for (let part = 0; part < 3; part++) rows[y * rowLength + 1 + 3 * x + part] = colours[3 * cell + part];
    }
  }
  const eightBitColour = Buffer.from([8, 2, 0, 0, 0]);
  return Buffer.concat([
    SIGNATURE,
    chunk("IHDR", Buffer.concat([fourBytes(width), fourBytes(height), eightBitColour])),
    chunk("IDAT", deflateSync(rows)),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
