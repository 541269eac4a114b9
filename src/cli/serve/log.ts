/** The server's log sinks: JSON lines for `serve` and `worker`, and diagnostics for `dev`. */
import { quote } from "../../core/errors/format.ts";
import type { Log, LogEntry } from "../../server/log.ts";
import { printDiagnostic } from "../diagnostics.ts";
import { findUserFrame } from "../source-location.ts";
import { stderr } from "../terminal/output.ts";

export type LogLevel = LogEntry["level"];

const SEVERITY: Readonly<Record<LogLevel, number>> = { info: 0, warn: 1, error: 2 };

/** Writes entries to standard error as JSON lines, batched per iteration of the event loop. */
export function createJsonLog(minimumLevel: LogLevel): Log {
  let buffer = "";
  const flush = (): void => {
    if (buffer) process.stderr.write(buffer);
    buffer = "";
  };
  process.on("exit", flush);
  return (entry) => {
    if (SEVERITY[entry.level] < SEVERITY[minimumLevel]) return;
    if (buffer === "") setImmediate(flush);
    buffer += `{"time":"${new Date().toISOString()}",${JSON.stringify(entry).slice(1)}\n`;
  };
}

/** Prints a warning or error with the line of the user's source, and ignores other entries. */
export function printLogEntry(entry: LogEntry): void {
  if (entry.level === "info") return;
  const { code, frames = "" } = entry;
  printDiagnostic(stderr, {
    severity: entry.level === "warn" ? "warning" : "error",
    message: formatLogMessage(entry),
    code: code?.toString(),
    location: findUserFrame(String(frames).replace(/^/gm, "    at ")),
  });
}

function formatLogMessage({ event, error, node, graph_id, thread_id }: LogEntry): string {
  if (event !== "run.failed") return `${event}: ${error}`;
  const subject = node === undefined ? "A run" : `Node ${quote(String(node))}`;
  return (
    `${subject} of ${quote(String(graph_id))} failed with ${error}. ` +
    `The inspector has the message, on thread ${quote(String(thread_id))}.`
  );
}
