export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** A rectangle. `x` and `y` are its center. */
export interface Box extends Point, Size {}

/** A cubic Bézier segment: two control points and the end point. */
export type Curve = readonly [Point, Point, Point];

export interface Line {
  readonly start: Point;
  readonly curves: readonly Curve[];
}

export function clamp(value: number, minimum: number, maximum: number): number {
  return Math.min(Math.max(value, minimum), maximum);
}

/** Rounds to one decimal, which keeps the SVG short and identical on every platform. */
export function roundCoordinate(value: number): number {
  return Math.round(value * 10) / 10;
}

export function reverseLine({ start, curves }: Line): Line {
  const starts = [start, ...curves.map(([, , end]) => end)];
  return {
    start: starts.at(-1) as Point,
    curves: curves
      .map(
        ([firstControl, secondControl], index): Curve => [
          secondControl,
          firstControl,
          starts[index] as Point,
        ],
      )
      .reverse(),
  };
}

/** Returns the `d` attribute of an SVG path, applying `transform` to each point. */
export function formatPathData(
  { start, curves }: Line,
  transform: (point: Point) => Point,
): string {
  const formatPoint = (point: Point) =>
    `${roundCoordinate(transform(point).x)} ${roundCoordinate(transform(point).y)}`;
  return `M${formatPoint(start)}${curves.map((curve) => `C${curve.map(formatPoint).join(" ")}`).join("")}`;
}
