import {
  formatNode,
  formatNodeList,
  formatPreview,
  formatRoutes,
  formatValue,
  printJson,
} from "../terminal/format.ts";
import { formatTable, getMaxWidth, getWidth } from "../terminal/layout.ts";
import { stderr, stdout } from "../terminal/output.ts";
import { escapeLine, formatDuration, formatLocalTime } from "../terminal/text.ts";
import { requireThread, type ThreadFlags, withRegisteredClasses, withSaver } from "./access.ts";
import { type HistoryStep, type NodeExecution, readSteps } from "./steps.ts";

interface HistoryFlags extends ThreadFlags {
  readonly limit: number;
  readonly full?: boolean;
}

const MAX_LINE_WIDTH = 120;
const MIN_PREVIEW_WIDTH = 20;
const CHANGE_SYMBOLS = { set: "=", append: "+", delete: "deleted" };
const SOURCE_TITLES: Partial<Record<HistoryStep["source"], string>> = {
  input: "input",
  update: "edit",
  fork: "fork",
  pruned: "(earlier steps were pruned)",
};

/** `edgewise threads history`. */
export function showHistory(threadId: string, flags: HistoryFlags): Promise<void> {
  return withSaver(flags, async (saver) => {
    await requireThread(saver, threadId);
    const thread = saver.thread(threadId);
    const { steps, hasMore } = await withRegisteredClasses(() =>
      readSteps(thread, "", flags.limit),
    );
    if (hasMore) stderr.writeLine(stderr.dim("There are earlier steps. --limit shows more."));
    if (flags.json) printJson(steps);
    else stdout.writeLines(formatSteps(steps, "", !flags.full));
  });
}

/** `indent` is empty for the root graph's steps. */
function formatSteps(
  steps: readonly HistoryStep[],
  indent: string,
  shouldTruncate: boolean,
): string[] {
  const numberWidth = getMaxWidth(steps.map(({ step }) => String(step)));
  const bodyIndent = indent + " ".repeat(numberWidth + 2);
  return steps.flatMap((step, index) => [
    ...(index > 0 && !indent && step.source === "input" ? [""] : []),
    `${indent}${stdout.dim(String(step.step).padStart(numberWidth))}  ${formatHeading(step, !indent)}`,
    ...step.nodes.flatMap((node) =>
      formatSteps(node.steps, `${bodyIndent}${stdout.dim("│")} `, shouldTruncate),
    ),
    ...formatBody(step, bodyIndent, shouldTruncate),
  ]);
}

function formatHeading(
  { source, nodes, at, forkedFrom }: HistoryStep,
  isRootGraph: boolean,
): string {
  const title = SOURCE_TITLES[source] ?? formatNodeList(nodes.map(({ node }) => node));
  const maxDuration = nodes.reduce((max, { duration = -1 }) => Math.max(max, duration), -1);
  const details = [
    source === "unfinished"
      ? stdout.yellow("unfinished")
      : maxDuration >= 0 && stdout.dim(formatDuration(maxDuration)),
    isRootGraph && nodes.length === 0 && stdout.dim(formatLocalTime(at)),
    forkedFrom !== undefined && stdout.yellow(`from step ${forkedFrom}`),
  ];
  return [stdout.bold(title), ...details.filter(Boolean)].join("  ");
}

function formatBody(
  { nodes, changes, routes }: HistoryStep,
  indent: string,
  shouldTruncate: boolean,
): string[] {
  const labelWidth = getMaxWidth(["interrupt", ...changes.map(({ key }) => escapeLine(key))]);
  const valueWidth = Math.min(stdout.width, MAX_LINE_WIDTH) - getWidth(indent) - labelWidth - 4;
  const formatCell = (value: unknown): string =>
    shouldTruncate
      ? formatPreview(value, Math.max(valueWidth, MIN_PREVIEW_WIDTH))
      : formatValue(stdout, value);
  const eventRows = nodes.flatMap((node) => getEventRows(node, formatCell));
  const changeRows = changes.map(({ key, kind, value }) => [
    escapeLine(key),
    `${stdout.dim(CHANGE_SYMBOLS[kind])} ${kind === "delete" ? "" : formatCell(value)}`,
  ]);
  const routesBySource = Map.groupBy(routes, ({ source }) => source);
  const routeLines = [...routesBySource].map(([source, sourceRoutes]) => {
    const prefix = routesBySource.size > 1 ? `${formatNode(source)}: ` : "";
    return indent + prefix + formatRoutes(stdout, sourceRoutes);
  });
  return [...formatTable(eventRows, indent), ...formatTable(changeRows, indent), ...routeLines];
}

/** Returns table rows for a node's interrupts, resume values and error. */
function getEventRows(
  { error, asked }: NodeExecution,
  formatCell: (value: unknown) => string,
): string[][] {
  return [
    ...asked.flatMap((entry) => [
      ...(entry.question === undefined
        ? []
        : [[stdout.yellow("interrupt"), formatCell(entry.question)]]),
      ...("answer" in entry ? [[stdout.yellow("resume"), formatCell(entry.answer)]] : []),
    ]),
    ...(error ? [[stdout.red("threw"), escapeLine(`${error.name}: ${error.message}`)]] : []),
  ];
}
