import { layOut } from "edgewise/diagram";
import * as fc from "fast-check";
import { expect, test } from "vitest";

const GROUPS = [
  { id: "outer", titleWidth: 60 },
  { id: "inner", within: "outer" },
];
const arbitrarySize = (minWidth, maxWidth) =>
  fc.record({
    width: fc.integer({ min: minWidth, max: maxWidth }),
    height: fc.integer({ min: 20, max: 60 }),
  });
const index = fc.nat(99);

const arbitraryInput = fc
  .record({
    boxes: fc.array(
      fc.tuple(arbitrarySize(72, 200), fc.constantFrom(undefined, undefined, "outer", "inner")),
      {
        minLength: 1,
      },
    ),
    links: fc.array(fc.tuple(index, index, fc.option(arbitrarySize(20, 120), { nil: undefined })), {
      maxLength: 16,
      size: "max",
    }),
    direction: fc.constantFrom("TB", "LR"),
  })
  .map(({ boxes, links, direction }) => {
    const groupIds = boxes.map(([, within]) => within);
    const toId = (index) => `b${index % boxes.length}`;
    return {
      boxes: boxes.map(([size, within], index) => ({ ...size, id: toId(index), within })),
      groups: GROUPS.slice(0, groupIds.includes("inner") ? 2 : groupIds.includes("outer") ? 1 : 0),
      links: links.map(([from, to, label]) => ({ source: toId(from), target: toId(to), label })),
      direction,
    };
  });

const overlaps = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 - 1 &&
  Math.abs(a.y - b.y) < (a.height + b.height) / 2 - 1;
const contains = (a, b) =>
  Math.abs(a.x - b.x) <= (a.width - b.width) / 2 + 1 &&
  Math.abs(a.y - b.y) <= (a.height - b.height) / 2 + 1;

/** Samples points along a path of cubic curves. */
function* samplePath(path) {
  const numbers = path.split(/[MC ]/).slice(1).map(Number);
  for (let start = 0; start + 7 < numbers.length; start += 6) {
    for (let t = 0; t <= 1; t += 1 / 16) {
      const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
      const getCoordinate = (axis) =>
        weights.reduce((sum, weight, i) => sum + weight * numbers[start + 2 * i + axis], 0);
      yield { x: getCoordinate(0), y: getCoordinate(1), width: 0, height: 0 };
    }
  }
}

test("nothing overlaps, no line crosses a box, and a group contains only its members", () => {
  const property = fc.property(arbitraryInput, (input) => {
    const { boxes, links, width, height } = layOut(input);
    const page = { x: width / 2, y: height / 2, width, height };
    const nodes = input.boxes.map(({ id }) => boxes.get(id));
    const labels = input.links.flatMap(({ label }, i) =>
      label ? { ...label, ...links[i].label } : [],
    );
    const rectangles = [...nodes, ...labels];
    expect(rectangles.filter((a) => rectangles.some((b) => a !== b && overlaps(a, b)))).toEqual([]);
    expect(rectangles.filter((rectangle) => !contains(page, rectangle))).toEqual([]);

    const points = links.flatMap(({ path }) => [...samplePath(path)]);
    expect(
      points.filter(
        (point) => !contains(page, point) || nodes.some((node) => overlaps(node, point)),
      ),
    ).toEqual([]);
    for (const group of input.groups) {
      for (const { id, within } of input.boxes) {
        const [frame, box] = [boxes.get(group.id), boxes.get(id)];
        const isMember = within === group.id || within === "inner";
        expect(isMember ? contains(frame, box) : !overlaps(frame, box)).toBe(true);
      }
    }
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test("back edges do not bend the main path", () => {
  const ids = ["a", "b", "c", "d"];
  const { boxes } = layOut({
    boxes: ids.map((id) => ({ id, width: 88, height: 40 })),
    links: ["ab", "bc", "cd", "cb", "ca", "cc"].map(([source, target]) => ({ source, target })),
  });
  expect(new Set(ids.map((id) => boxes.get(id).x)).size).toBe(1);
});
