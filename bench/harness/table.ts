import type { Measurement, Row, Target } from "./suite.ts";

export const HEADER = `| Work | Edgewise | Against | Ratio | Target | Met |
| --- | ---: | ---: | ---: | --- | --- |`;

const SCALES: Record<Measurement["kind"], [size: number, unit: string][]> = {
  time: [
    [1, "s"],
    [1e-3, "ms"],
    [1e-6, "µs"],
    [1e-9, "ns"],
  ],
  bytes: [
    [1e9, "GB"],
    [1e6, "MB"],
    [1e3, "kB"],
    [1, "B"],
  ],
};

const formatNumber = (value: number) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

function formatMeasurement({ value, kind }: Measurement): string {
  const scales = SCALES[kind];
  const [size, unit] = scales.find(([size]) => Math.abs(value) >= size) ?? scales.at(-1) ?? [1, ""];
  return `${formatNumber(value / size)} ${unit}`;
}

function evaluateTarget(
  target: Target,
  edgewise: Measurement,
  other = Number.NaN,
): [targetLabel: string, isMet: boolean] {
  if ("timesLess" in target) {
    return [`${target.timesLess}× less`, edgewise.value * target.timesLess <= other];
  }
  if ("atMostTimes" in target) {
    return [`at most ${target.atMostTimes}×`, edgewise.value <= other * target.atMostTimes];
  }
  return [
    `under ${formatMeasurement({ ...edgewise, value: target.under })}`,
    edgewise.value < target.under,
  ];
}

function formatRatio(row: Row<unknown>, edgewise: number, other: number): string {
  const isInverted = row.peer && edgewise < other && !(row.target && "atMostTimes" in row.target);
  return isInverted
    ? `${formatNumber(other / edgewise)}× less`
    : `${formatNumber(edgewise / other)}×`;
}

/** Formats one row of the Markdown table. */
export function formatRow(
  row: Row<unknown>,
  edgewise: Measurement,
  other: Measurement | undefined,
): string {
  const [targetLabel, isMet] = row.target ? evaluateTarget(row.target, edgewise, other?.value) : [];
  const cells = [
    row.name,
    formatMeasurement(edgewise),
    other ? `${row.baseline?.name ?? "LangGraph"}: ${formatMeasurement(other)}` : "",
    other ? formatRatio(row, edgewise.value, other.value) : "",
    targetLabel ?? "",
    targetLabel === undefined ? "" : isMet ? "yes" : "**no**",
  ];
  return `| ${cells.join(" | ")} |`;
}
