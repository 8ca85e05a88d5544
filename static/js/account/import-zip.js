/**
 * Lists a zip's members, and makes a smaller zip of some of them, without reading it into memory: a member is a slice
 * of the file, and stays packed as it is. The browser unpacks; the server checks the checksums.
 */

/** @typedef {{name: string, method: number, crc: number, size: number, packed: Blob}} Member `size` is unpacked */
/** @typedef {{name: string, isReadable: boolean, open: () => Promise<Member>}} Entry */

export const STORED = 0;
const DEFLATED = 8;
const SIGNATURES = { member: 0x04034b50, entry: 0x02014b50, end: 0x06054b50, locator64: 0x07064b50 };
const BYTES = { member: 30, entry: 46, end: 22, locator64: 20, end64: 56, comment: 0xffff, gzipHead: 10, gzipTail: 8 };
// A field with this value is in the zip64 record instead.
const IN_ZIP64 = 0xffffffff;
const UTF8_NAMES = 0x800;
// Half a million members.
const MAX_LISTING_BYTES = 64 * 2 ** 20;

/** @param {Blob} blob @param {number} start @param {number} length */
const viewOf = async (blob, start, length) => new DataView(await blob.slice(start, start + length).arrayBuffer());
/** @param {DataView} view @param {number} at */
const u16 = (view, at) => view.getUint16(at, true);
/** @param {DataView} view @param {number} at */
const u32 = (view, at) => view.getUint32(at, true);
/** @param {DataView} view @param {number} at */
const u64 = (view, at) => Number(view.getBigUint64(at, true));

/** @param {Blob} zip @returns {Promise<DataView>} its list of members */
async function listingOf(zip) {
  const length = Math.min(zip.size, BYTES.locator64 + BYTES.end + BYTES.comment);
  const tail = await viewOf(zip, zip.size - length, length);
  let end = length - BYTES.end;
  while (u32(tail, end) !== SIGNATURES.end) end--;
  let [size, start] = [u32(tail, end + 12), u32(tail, end + 16)];
  const locator = end - BYTES.locator64;
  if (locator >= 0 && u32(tail, locator) === SIGNATURES.locator64) {
    const end64 = await viewOf(zip, u64(tail, locator + 8), BYTES.end64);
    [size, start] = [u64(end64, 40), u64(end64, 48)];
  }
  if (size > MAX_LISTING_BYTES || start + size > zip.size) throw new RangeError("No list of members");
  return viewOf(zip, start, size);
}

/** @param {DataView} extras @param {number[]} fields in the order of the zip64 record @returns {number[]} */
function widened(extras, fields) {
  if (!fields.includes(IN_ZIP64)) return fields;
  let at = 0;
  while (u16(extras, at) !== 1) at += 4 + u16(extras, at + 2);
  let taken = 0;
  return fields.map((field) => (field === IN_ZIP64 ? u64(extras, at + 4 + 8 * taken++) : field));
}

/**
 * Sizes come from the list at the end, so it does not matter whether a member has them before or after its bytes.
 * @param {Blob} zip @returns {Promise<Entry[]>} a damaged one throws a RangeError
 */
export async function entriesOf(zip) {
  const listing = await listingOf(zip);
  const entries = [];
  for (let at = 0; at < listing.byteLength; ) {
    if (u32(listing, at) !== SIGNATURES.entry) throw new RangeError("Not an entry");
    const [flags, method, nameBytes, extraBytes, commentBytes] = [8, 10, 28, 30, 32].map((field) => u16(listing, at + field));
    const [crc, ...narrow] = [16, 24, 20, 42].map((field) => u32(listing, at + field));
    const name = new TextDecoder().decode(new Uint8Array(listing.buffer, at + BYTES.entry, nameBytes));
    const [size, packedBytes, offset] = widened(new DataView(listing.buffer, at + BYTES.entry + nameBytes, extraBytes), narrow);
    const open = async () => {
      const head = await viewOf(zip, offset, BYTES.member);
      if (u32(head, 0) !== SIGNATURES.member) throw new RangeError("Not a member");
      const start = offset + BYTES.member + u16(head, 26) + u16(head, 28);
      return { name, method, crc, size, packed: zip.slice(start, start + packedBytes) };
    };
    const hasPassword = flags & 1;
    if (size) entries.push({ name, isReadable: !hasPassword && (method === STORED || method === DEFLATED), open });
    at += BYTES.entry + nameBytes + extraBytes + commentBytes;
  }
  return entries;
}

/** @param {Pick<Member, "method" | "packed">} member @returns {ReadableStream<Uint8Array>} */
export const unpacked = ({ method, packed }) =>
  method === STORED ? packed.stream() : packed.stream().pipeThrough(new DecompressionStream("deflate-raw"));

/** Gzip is Deflate between a header and the checksum that a zip needs. @param {File} file @returns {Promise<Member>} */
export async function memberFrom(file) {
  const gzip = await new Response(file.stream().pipeThrough(new CompressionStream("gzip"))).blob();
  const crc = u32(await viewOf(gzip, gzip.size - BYTES.gzipTail, 4), 0);
  return { name: file.name, method: DEFLATED, crc, size: file.size, packed: gzip.slice(BYTES.gzipHead, -BYTES.gzipTail) };
}

/** @param {number} length @param {[at: number, value: number][]} fields each written as four bytes, in order */
function record(length, fields) {
  const view = new DataView(new ArrayBuffer(length + 4));
  for (const [at, value] of fields) view.setUint32(at, value, true);
  return view.buffer.slice(0, length);
}

/** @param {Member[]} members fewer than 65,536, and under 4 GiB @returns {Blob} */
export function zipOf(members) {
  /** @type {BlobPart[]} */
  const contents = [];
  /** @type {BlobPart[]} */
  const listing = [];
  let offset = 0;
  for (const { name, method, crc, size, packed } of members) {
    const path = new TextEncoder().encode(name.slice(-200));
    /** Both headers have these, from the version that reading needs. @param {number} at @returns {[number, number][]} */
    const shared = (at) => [[at, 20], [at + 2, UTF8_NAMES], [at + 4, method], [at + 10, crc], [at + 14, packed.size], [at + 18, size], [at + 22, path.length]];
    contents.push(record(BYTES.member, [[0, SIGNATURES.member], ...shared(4)]), path, packed);
    listing.push(record(BYTES.entry, [[0, SIGNATURES.entry], ...shared(6), [42, offset]]), path);
    offset += BYTES.member + path.length + packed.size;
  }
  const list = new Blob(listing);
  const end = record(BYTES.end, [[0, SIGNATURES.end], [8, members.length], [10, members.length], [12, list.size], [16, offset]]);
  return new Blob([...contents, list, end]);
}
