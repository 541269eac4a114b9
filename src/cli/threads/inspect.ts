import type { ThreadInfo } from "../../persistence/log/backend.ts";
import type { ThreadStatus } from "../../runtime/checkpoint.ts";
import type { StateSnapshot } from "../../runtime/state-snapshot.ts";
import { createSnapshot } from "../../runtime/thread/create-snapshot.ts";
import {
  formatInterrupt,
  formatNode,
  formatNodeList,
  formatState,
  printJson,
} from "../terminal/format.ts";
import { formatTable } from "../terminal/layout.ts";
import { stderr, stdout } from "../terminal/output.ts";
import { escapeLine, escapeMultiline, formatLocalTime } from "../terminal/text.ts";
import { requireThread, type ThreadFlags, withRegisteredClasses, withSaver } from "./access.ts";

interface ListFlags extends ThreadFlags {
  readonly status?: ThreadStatus;
  readonly limit: number;
}

/** `edgewise threads list`. */
export async function listThreads({ status, limit, ...flags }: ListFlags): Promise<void> {
  const threads = await withSaver(flags, (saver) =>
    saver.listThreads({ status, limit: limit + 1 }),
  );
  const page = threads.slice(0, limit);
  if (flags.json) printJson(page);
  else if (page.length > 0) printThreadTable(page);
  else stderr.writeLine(`There are no ${status ? `${status} ` : ""}threads.`);
  if (threads.length > limit)
    stderr.writeLine(stderr.dim(`These are the latest ${limit}. --limit lists more.`));
}

/** `edgewise threads show`. */
export function showThread(threadId: string, flags: ThreadFlags): Promise<void> {
  return withSaver(flags, async (saver) => {
    const thread = await requireThread(saver, threadId);
    const checkpoint = await withRegisteredClasses(() => saver.thread(threadId).read(""));
    const state =
      checkpoint && createSnapshot(checkpoint, { threadId, plan: undefined, isLatest: true });
    if (flags.json) printJson({ ...state, ...thread });
    else
      stdout.writeLines([...formatSummary(thread, state), ...(state ? formatSnapshot(state) : [])]);
  });
}

export function printThreadTable(threads: readonly ThreadInfo[]): void {
  const rows = threads.map(({ threadId, status, updatedAt, createdAt }) => [
    escapeLine(threadId),
    formatStatus(status),
    formatLocalTime(updatedAt),
    formatLocalTime(createdAt),
  ]);
  stdout.writeLines(
    formatTable([["THREAD", "STATUS", "UPDATED", "CREATED"].map(stdout.dim), ...rows]),
  );
}

function formatStatus(status: ThreadStatus): string {
  const colors = { done: stdout.green, failed: stdout.red, running: stdout.cyan };
  return (colors[status as keyof typeof colors] ?? stdout.yellow)(status);
}

function formatSummary(thread: ThreadInfo, state: StateSnapshot | undefined): string[] {
  const { next = [], waiting = [], tasks = [], metadata } = state ?? {};
  const rows = [
    ["thread", stdout.bold(escapeLine(thread.threadId))],
    ["status", formatStatus(thread.status)],
    ["updated", formatLocalTime(thread.updatedAt)],
    ["step", String(metadata?.step ?? "")],
    ["next", formatNodeList(next)],
    ...waiting.map(({ node, waitsFor }) => [
      "waiting",
      `${formatNode(node)}, for ${formatNodeList(waitsFor)}`,
    ]),
    ...tasks.map(({ name, error }) => [
      "error",
      error
        ? stdout.red(`${formatNode(name)}: ${escapeMultiline(`${error.name}: ${error.message}`)}`)
        : "",
    ]),
  ];
  return formatTable(
    rows.filter(([, text]) => text).map(([label = "", text = ""]) => [stdout.dim(label), text]),
  );
}

function formatSnapshot({ values, interrupts, tasks }: StateSnapshot): string[] {
  const pendingWriteLines = tasks.flatMap(({ name, result }) =>
    result && Object.keys(result).length > 0
      ? [
          "",
          stdout.dim(`${formatNode(name)} has finished. When the step ends, it writes:`),
          ...formatState(stdout, result, "  "),
        ]
      : [],
  );
  const interruptLines = interrupts.flatMap((interrupt) => [
    "",
    ...formatInterrupt(stdout, interrupt),
    stdout.dim(`  id ${interrupt.id}`),
  ]);
  return ["", ...formatState(stdout, values), ...pendingWriteLines, ...interruptLines];
}
