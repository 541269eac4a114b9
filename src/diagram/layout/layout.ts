import { moveBackEdgesOutward, separateOppositeLinks } from "./back-edges.ts";
import { assignXCoordinates } from "./columns.ts";
import { type Box, formatPathData, type Point, type Size } from "./geometry.ts";
import { buildLine, buildSelfLoop, measureSelfLoops } from "./lines.ts";
import { choosePorts, type Port } from "./ports.ts";
import { type Cell, type GroupMember, type LayoutLink, rankGraph } from "./ranks.ts";
import { assignYCoordinates } from "./rows.ts";

/** The boxes to position and the links between them, as geometry only. */
export interface LayoutInput {
  /** The first box is the entry point. A link that leads back toward it is a back edge. */
  readonly boxes: readonly (Size & GroupMember)[];
  /** Frames around boxes, outermost first. Each reserves `titleWidth` at its top left. */
  readonly groups?: readonly (GroupMember & { readonly titleWidth?: number })[];
  /** Links connect boxes, not groups. */
  readonly links: readonly LayoutLink[];
  readonly direction?: "TB" | "LR" | undefined;
}

/** The computed positions, with the origin at the top left. */
export interface Layout extends Size {
  /** Boxes and groups, keyed by id. `x` and `y` are the center. */
  readonly boxes: ReadonlyMap<string, Box>;
  /** In the order of `LayoutInput.links`. */
  readonly links: readonly PositionedLink[];
}

export interface PositionedLink {
  /** The `d` attribute of an SVG path. It stops short of the target, to fit an arrowhead. */
  readonly path: string;
  /** The center of the label. */
  readonly label: Point;
}

/** Computes a layered layout. `"LR"` is computed as `"TB"` with the axes swapped. */
export function layOut({ boxes, groups = [], links, direction }: LayoutInput): Layout {
  const isHorizontal = direction === "LR";
  const orientPoint = ({ x, y }: Point) => (isHorizontal ? { x: y, y: x } : { x, y });
  const orientSize = ({ width, height }: Size) =>
    isHorizontal ? { width: height, height: width } : { width, height };
  const verticalLayout = layOutVertically(
    boxes.map((box) => ({ ...box, ...orientSize(box) })),
    groups,
    separateOppositeLinks(
      links.map((link) => ({ ...link, label: link.label && orientSize(link.label) })),
    ),
    isHorizontal,
  );
  return {
    ...orientSize(verticalLayout),
    boxes: new Map(
      verticalLayout.boxes.map(([id, box]) => [id, { ...orientPoint(box), ...orientSize(box) }]),
    ),
    links: verticalLayout.links.map(({ line, label }) => ({
      path: formatPathData(line, orientPoint),
      label: orientPoint(label),
    })),
  };
}

type Boxes = LayoutInput["boxes"];
type Groups = NonNullable<LayoutInput["groups"]>;

function layOutVertically(
  boxes: Boxes,
  groups: Groups,
  links: readonly LayoutLink[],
  isHorizontal: boolean,
) {
  const selfLoops = new Map(boxes.map(({ id }): [string, LayoutLink[]] => [id, []]));
  const getSelfLoops = (id: string) => selfLoops.get(id) as LayoutLink[];
  for (const link of links) if (link.source === link.target) getSelfLoops(link.source).push(link);

  const titleWidths = computeTitleWidths(boxes, groups);
  const extents = boxes.map(({ id, within, width, height }) => {
    // Reserves a group title's space: left of the first box, or in "LR" along the group's side.
    const title = titleWidths.get(id) ?? 0;
    const labels = getSelfLoops(id).map(({ label }) => label?.height ?? 0);
    const left = Math.max(width / 2, isHorizontal ? 0 : title);
    const right = Math.max(left, width / 2 + measureSelfLoops(getSelfLoops(id)));
    return {
      id,
      within,
      left,
      right,
      height: Math.max(height, isHorizontal ? title : 0, ...labels),
    };
  });
  const nonLoopLinks = links.filter(({ source, target }) => source !== target);
  const grid = rankGraph(extents, groups, nonLoopLinks, isHorizontal ? 10 : 0);
  moveBackEdgesOutward(grid);
  const size = { width: assignXCoordinates(grid), height: assignYCoordinates(grid) };

  const getCell = (id: string) => grid.boxes.get(id) as Cell;
  const boxesByCell = new Map(
    boxes.map(({ id, width, height }) => [
      getCell(id),
      { ...getCenter(getCell(id)), width, height },
    ]),
  );
  const getBox = (cell: Cell) => boxesByCell.get(cell) as Box;
  const selfLoopCells = boxes
    .filter(({ id }) => getSelfLoops(id).length > 0)
    .map(({ id }) => getCell(id));
  const ports = choosePorts([...grid.routes.values()], getBox, selfLoopCells);
  return {
    ...size,
    boxes: [
      ...boxes.map(({ id }) => [id, getBox(getCell(id))] as const),
      ...[...grid.groupBorders].map(
        ([id, [left, right]]) => [id, getBoundingBox(left[0], right.at(-1))] as const,
      ),
    ],
    links: links.map((link) => {
      const route = grid.routes.get(link);
      if (!route)
        return buildSelfLoop(getBox(getCell(link.source)), getSelfLoops(link.source), link);
      const line = buildLine(route, ports.get(route) as [Port, Port]);
      return { line, label: route.label ? getCenter(route.label) : line.start };
    }),
  };
}

function getCenter({ x, rank }: Cell): Point {
  return { x, y: rank.y };
}

/** Returns the rectangle whose top left and bottom right are the two `corners`. */
function getBoundingBox(...corners: (Cell | undefined)[]): Box {
  const [a, b] = (corners as Cell[]).map(getCenter) as [Point, Point];
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, width: b.x - a.x, height: b.y - a.y };
}

/** A group is as wide as its contents, so the title's width is assigned to its first box. */
function computeTitleWidths(boxes: Boxes, groups: Groups): Map<string, number> {
  const widths = new Map<string, number>();
  const findFirstBox = (group: string): string | undefined => {
    const nestedGroup = groups.find(({ within }) => within === group);
    return (
      boxes.find(({ within }) => within === group)?.id ??
      (nestedGroup && findFirstBox(nestedGroup.id))
    );
  };
  for (const { id, titleWidth = 0 } of groups) {
    const box = findFirstBox(id);
    if (box !== undefined) widths.set(box, Math.max(widths.get(box) ?? 0, titleWidth + 4));
  }
  return widths;
}
