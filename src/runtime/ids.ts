/** Ids have the format of UUIDs, because LangGraph's clients expect that. */

/** Returns the same id for the same arguments. Namespaces store it, so it must never change. */
export function deriveId(parentId: string, name: string | number): string {
  return hashText(`${parentId}/${name}`, "xxxxxxxx-xxxx-8xxx-8xxx-xxxxxxxxxxxx");
}

/**
 * Replaces each `x` in `template` by a hex digit of a 128-bit, non-cryptographic hash of `text`.
 */
export function hashText(text: string, template = "x".repeat(32)): string {
  let [a, b, c, d] = [0x243f6a88, 0x85a308d3 | 0, 0x13198a2e, 0x03707344];
  // Four extra rounds with no input spread the last characters over all four words.
  for (let index = 0; index < text.length + 4; index++) {
    a = mixBits((a + d + (index < text.length ? text.charCodeAt(index) + 1 : 0)) | 0);
    b = mixBits((b + a) | 0);
    c = mixBits((c + b) | 0);
    d = mixBits((d + c) | 0);
  }
  const words = [a, b, c, d];
  const charCodes: number[] = [];
  for (let index = 0, digitIndex = 0; index < template.length; index++) {
    const digit = ((words[digitIndex >> 3] as number) >>> (28 - 4 * (digitIndex & 7))) & 15;
    charCodes.push(
      template[index] === "x" ? "0123456789abcdef".charCodeAt(digit) : template.charCodeAt(index),
    );
    if (template[index] !== "-") digitIndex++;
  }
  return String.fromCharCode(...charCodes);
}

function mixBits(word: number): number {
  const product = Math.imul(word ^ (word >>> 16), 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Replaces each `x` in `template` by a random hex digit. */
export function createRandomHex(template: string): string {
  return hashText(crypto.getRandomValues(new Uint32Array(4)).join(), template);
}

let idPrefix: string | undefined;
let idCounter = 1e11;

/**
 * Returns a globally unique id: a random prefix for this process, and a 12-digit counter.
 * `crypto.randomUUID` is no substitute, because browsers omit it on pages served over plain HTTP.
 */
export function createUniqueId(): string {
  idPrefix ??= createRandomHex("xxxxxxxx-xxxx-8xxx-8xxx-");
  return idPrefix + idCounter++;
}
