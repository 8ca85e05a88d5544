/**
 * A worker can block on the page only through shared memory, which plain HTTP does not get. So a program that
 * cannot wait for input is ended there, and run again in silence with the answers so far. To take the same
 * path again it must meet the same chance and the same time.
 */

/** @param {number} seed */
export function seedChance(seed) {
  let count = seed;
  // A counter through an integer hash: ample for games and exercises, and not for secrets.
  function next() {
    count = (count + 0x9e3779b9) | 0;
    let bits = Math.imul(count ^ (count >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  }
  Math.random = () => (next() * 2 ** 21 + (next() >>> 11)) / 2 ** 53;
  crypto.getRandomValues = (array) => {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    for (let index = 0; index < bytes.length; index++) bytes[index] = next();
    return array;
  };
}

/** @returns {(time: number) => void} sets the clock, which runs on from there */
export function takeOverClock() {
  const elapsed = performance.now.bind(performance);
  let origin = Date.now() - elapsed();
  let first = 0;
  let skipped = 0;
  const now = () => Math.floor(origin + elapsed());
  performance.now = () => elapsed() + skipped;
  Date.now = now;
  globalThis.Date = new Proxy(Date, {
    construct: (real, given, target) => Reflect.construct(real, given.length ? given : [now()], target),
  });
  Date.prototype.constructor = Date;
  return (time) => {
    origin = time - elapsed();
    first ||= origin;
    skipped = Math.max(skipped, origin - first);
  };
}
