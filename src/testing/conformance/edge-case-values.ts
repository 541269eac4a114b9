/** Returns values that a round trip through plain JSON or a database text column would corrupt. */
export function createEdgeCaseValues(): Record<string, unknown> {
  const longText = "a string that is long enough to be shared";
  return {
    date: new Date(1e12),
    map: new Map<unknown, unknown>([[{ id: 1 }, new Set([1n, undefined])]]),
    numbers: [Number.NaN, -0, 1 / 0, -1 / 0, 5e-324, 2n ** 80n, -1n],
    absent: [undefined, null, { key: undefined }],
    bytes: [Uint8Array.of(0, 255), Buffer.from("abc"), Uint8Array.of(1, 2).buffer],
    typed: [Float64Array.of(-0, 1.5), BigInt64Array.of(-1n), Int16Array.of(1, 2, 3).subarray(1)],
    url: new URL("https://example.com/a?b=c#d"),
    pattern: /a\/b\0/giu,
    error: Object.assign(new RangeError("too far", { cause: new Error("why") }), { status: 416 }),
    text: ["a\0b", "\ud800", "x\udc00\ud800", "\u2028", "\\u0000", longText, longText],
    keys: JSON.parse('{ "__proto__": { "a": 1 }, "constructor": 1, "toJSON": 2, "\\u0000": 3 }'),
    bare: Object.assign(Object.create(null), { $: 1n }),
    tags: [
      { $: "undefined" },
      { $: 0 },
      { $: ["Date", 0] },
      { $: { $: undefined } },
      '{"$":"NaN"}',
    ],
  };
}
