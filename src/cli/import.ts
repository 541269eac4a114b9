import type { ImportProblem, ImportReport } from "../compat/threads/import.ts";
import { EdgewiseError } from "../core/errors/edgewise-error.ts";
import { withDatabase } from "./database.ts";
import { UsageError } from "./errors.ts";
import { loadEnv } from "./project/env.ts";
import { Project } from "./project/project.ts";
import { CLEAR_LINE, EXIT_CODE, redirectUserOutput, stderr, stdout } from "./terminal/output.ts";
import { escapeLine, formatCount, formatDuration } from "./terminal/text.ts";

interface ImportFlags {
  readonly db?: string;
  readonly schema?: string;
  readonly graph?: string;
  readonly thread?: string[];
  readonly task?: string[];
  readonly json?: boolean;
}

const PROBLEM_LABELS = { thread: "Thread", history: "Thread", item: "Item", expiry: "Item" };

/** `edgewise import`. */
export async function runImport(source: string, flags: ImportFlags): Promise<number> {
  const { db, schema, graph, thread: threads, task: tasks } = flags;
  redirectUserOutput();
  if (graph === undefined) loadEnv(".");
  const graphs = graph === undefined ? [] : Object.values(await new Project(graph).loadGraphs());
  // Imported late, so that a missing @langchain/core is reported after any usage error.
  const { importThreads } = await import("../compat/threads/import.ts");
  const startTime = performance.now();
  const report = await withDatabase(db, { create: true }, (saver, store) =>
    importThreads({
      from: source,
      schema,
      to: saver,
      store: threads ? undefined : store,
      graphs,
      threads,
      tasks,
      onProgress: createProgressReporter(),
    }),
  )
    .catch((error) => {
      const isBadSource = error instanceof EdgewiseError && error.code === "INVALID_IMPORT_SOURCE";
      throw isBadSource ? new UsageError(error.message) : error;
    })
    .finally(() => stderr.write(stderr.isTerminal ? CLEAR_LINE : ""));

  const { problems } = report;
  if (flags.json) stdout.writeLine(JSON.stringify(report, null, 2));
  else
    stdout.writeLines([
      formatSummary(report, performance.now() - startTime),
      ...formatProblems(problems),
    ]);
  const hasFailures = problems.some(({ kind }) => kind === "thread" || kind === "item");
  return hasFailures ? EXIT_CODE.failure : EXIT_CODE.success;
}

/** The reporter redraws one line on a terminal, and otherwise appends a line every 5 seconds. */
function createProgressReporter(): (report: ImportReport) => void {
  const intervalMs = stderr.isTerminal ? 100 : 5000;
  let lastPrintTime = Number.NEGATIVE_INFINITY;
  return ({ threads, imported, unchanged, failed, checkpoints, items }) => {
    if (performance.now() - lastPrintTime < intervalMs) return;
    lastPrintTime = performance.now();
    const line = [
      `${imported + unchanged + failed} of ${formatCount(threads, "thread")}`,
      formatCount(checkpoints, "checkpoint"),
      ...(items > 0 ? [formatCount(items, "item")] : []),
    ].join(", ");
    stderr.write(stderr.isTerminal ? CLEAR_LINE + line : `${line}\n`);
  };
}

function formatSummary(report: ImportReport, elapsedMs: number): string {
  const { imported, unchanged, failed, checkpoints, items } = report;
  const threadText = `${formatCount(imported, "thread")} (${formatCount(checkpoints, "checkpoint")})`;
  const itemText = items > 0 ? ` and ${formatCount(items, "store item")}` : "";
  return [
    `Imported ${threadText}${itemText} in ${formatDuration(elapsedMs)}.`,
    ...(unchanged > 0 ? [`${unchanged} had been imported before.`] : []),
    ...(failed > 0 ? [stdout.red(`${failed} could not be imported.`)] : []),
  ].join(" ");
}

/** Groups `problems` by reason, and prints each reason under its threads and items. */
function formatProblems(problems: readonly ImportProblem[]): string[] {
  return [...Map.groupBy(problems, ({ reason }) => reason)].flatMap(([reason, group]) => [
    "",
    ...group.map(({ kind, id }) =>
      stdout.yellow(escapeLine(`${PROBLEM_LABELS[kind]} ${JSON.stringify(id)}`)),
    ),
    `  ${escapeLine(reason)}`,
  ]);
}
