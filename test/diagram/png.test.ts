import { expect, test } from "vitest";
import { buildSingleNodeGraph, buildTriageGraph, noop } from "./graphs.ts";

const readBytes = async (blob) => Buffer.from(await blob.arrayBuffer());
const getPngSize = (png) => [png.readUInt32BE(16), png.readUInt32BE(20)];
const drawSingleNode = async (name, options?) =>
  readBytes(await buildSingleNodeGraph(name, noop).compile().getGraph().drawMermaidPng(options));

test("is a Blob of the SVG at twice its size, or at the requested scale", async () => {
  const graph = buildTriageGraph().compile().getGraph();
  const [width, height] = (await graph.drawSvg()).match(/width="(\d+)" height="(\d+)"/).slice(1);
  const [defaultPng, unscaledPng] = await Promise.all([
    graph.drawMermaidPng(),
    graph.drawMermaidPng({ scale: 1 }),
  ]);
  expect(defaultPng.type).toBe("image/png");
  expect((await readBytes(defaultPng)).toString("latin1", 1, 4)).toBe("PNG");
  expect(getPngSize(await readBytes(defaultPng))).toEqual([2 * width, 2 * height]);
  expect(getPngSize(await readBytes(unscaledPng))).toEqual([+width, +height]);
});

// With any system fonts, each character is either rendered or shown as its code point.
test.each([
  ["a", "b"],
  ["я", "ю"],
  ["分", "类"],
  ["🚀", "🛸"],
])("the names %s and %s look different", async (firstName, secondName) => {
  expect((await drawSingleNode(firstName)).equals(await drawSingleNode(secondName))).toBe(false);
});

test("only a character that no font has adds a footnote", async () => {
  const [, plainHeight] = getPngSize(await drawSingleNode("e"));
  expect(getPngSize(await drawSingleNode("é"))[1]).toBe(plainHeight);
  expect(getPngSize(await drawSingleNode("\u{10fffd}"))[1]).toBeGreaterThan(plainHeight);
});

test.each([0, -1, Number.NaN, 1e4])("a scale of %d is refused", async (scale) => {
  await expect(drawSingleNode("a", { scale })).rejects.toThrow(/scale must be from/);
});
