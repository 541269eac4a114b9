import { constants } from "node:os";
import { EdgewiseError } from "../../core/errors/edgewise-error.ts";
import { INTERRUPT } from "../../core/plan/reserved-names.ts";
import type { Interrupt } from "../../runtime/state-snapshot.ts";
import { withDatabase } from "../database.ts";
import { reportError } from "../diagnostics.ts";
import { UsageError } from "../errors.ts";
import { readObjectOption, readTextOption } from "../input.ts";
import { Project } from "../project/project.ts";
import { formatInterrupt, formatState, printJson } from "../terminal/format.ts";
import { EXIT_CODE, redirectUserOutput, stderr, stdout } from "../terminal/output.ts";
import { escapeLine } from "../terminal/text.ts";
import { getResumePlaceholder, isInteractive } from "./resume-value.ts";
import { formatNextNodes, type RunRequest, type RunResult, RunSession } from "./session.ts";
import { type RunStorage, withRunStorage } from "./storage.ts";

interface RunFlags {
  readonly input?: string;
  readonly thread?: string;
  readonly resume?: string | true;
  readonly db?: string;
  readonly json?: boolean;
  readonly context?: string;
  readonly configurable?: string;
  readonly recursionLimit?: number;
}

/** `edgewise run`. */
export async function runGraph(file: string | undefined, flags: RunFlags): Promise<number> {
  const project = new Project(file);
  const request = await readRunRequest(flags);
  const context = await readObjectOption("--context", flags.context);
  const configurable = await readObjectOption("--configurable", flags.configurable);
  redirectUserOutput();
  const graph = await project.loadSingleGraph();
  const signal = abortOnProcessSignal();

  return withRunStorage(flags, async (storage) => {
    const { recursionLimit, json: isJson = false } = flags;
    const config = {
      signal,
      configurable,
      ...(context && { context }),
      ...(recursionLimit && { recursionLimit }),
    };
    const session = new RunSession(graph, storage, config, { showProgress: !isJson });
    const exitCode = await session.run(request).then(
      (result) => printResult(result, isJson),
      (error) => (signal.aborted ? EXIT_CODE.failure : reportRunError(error, storage)),
    );
    // A failed run without --thread is discarded.
    const isResumable =
      signal.aborted ||
      exitCode === EXIT_CODE.interrupted ||
      (exitCode === EXIT_CODE.failure && !storage.transientSaver);
    if (isResumable) await suspendRun(session, storage, file, flags);
    return signal.aborted ? signal.reason.exitCode : exitCode;
  });
}

async function readRunRequest({ input, resume, thread }: RunFlags): Promise<RunRequest> {
  if (thread === "") throw new UsageError("--thread must not be empty.");
  if (resume !== undefined && !thread) {
    throw new UsageError("--resume requires the interrupted thread: add --thread ID.");
  }
  return {
    input: await readObjectOption("--input", input),
    resume: typeof resume === "string" ? (await readTextOption("--resume", resume)).text : resume,
  };
}

/** Aborts at SIGINT or SIGTERM, with a reason that has an `exitCode`. A second signal exits. */
function abortOnProcessSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signalName of ["SIGINT", "SIGTERM"] as const) {
    const exitCode = 128 + constants.signals[signalName];
    process.on(signalName, () => {
      if (controller.signal.aborted) process.exit(exitCode);
      const error = new Error(`The command received ${signalName}.`);
      controller.abort(Object.assign(error, { name: "AbortError", exitCode }));
    });
  }
  return controller.signal;
}

/** Prints the final state or the pending interrupts, and returns the exit code. */
function printResult(result: RunResult, isJson: boolean): number {
  const interrupts = result[INTERRUPT];
  if (isJson) printJson(result);
  else if (!interrupts) {
    stderr.writeLine();
    stdout.writeLines(formatState(stdout, result));
  } else if (!isInteractive()) {
    for (const interrupt of interrupts) {
      stderr.writeLine();
      stdout.writeLines(formatInterrupt(stdout, interrupt));
      if (interrupts.length > 1) stdout.writeLine(stdout.dim(`  id ${interrupt.id}`));
    }
  }
  return interrupts ? EXIT_CODE.interrupted : EXIT_CODE.success;
}

/** Reports `error`, and adds a hint where the fix on the command line differs from the API's. */
function reportRunError(error: unknown, { transientSaver }: RunStorage): number {
  const exitCode = reportError(error);
  if (error instanceof EdgewiseError && error.code === "STEP_LIMIT") {
    stderr.writeLine("On the command line, --recursion-limit raises the limit.");
  }
  if (error && error === transientSaver?.serializationError) {
    stderr.writeLine("The run was interrupted, so its state must be serializable.");
  }
  return exitCode;
}

/** Persists an unfinished run, and prints the command that resumes it. */
async function suspendRun(
  session: RunSession,
  { threadId, transientSaver }: RunStorage,
  file: string | undefined,
  flags: RunFlags,
): Promise<void> {
  if (transientSaver?.serializationError) {
    return stderr.writeLine("The run cannot be resumed: its state is not serializable.");
  }
  // A database failure has already been reported as the run's error.
  const state = await session.getState().catch(() => undefined);
  if (!state || state.status === "done" || state.status === "running") return;
  if (transientSaver) {
    await withDatabase(flags.db, { create: true }, (saver) => transientSaver.copyTo(saver));
  }
  const verb = state.status === "interrupted" ? "is paused" : "stopped";
  stderr.writeLines([
    "",
    `Thread ${stderr.bold(escapeLine(threadId))} ${verb} at ${formatNextNodes(state)}. To resume:`,
    `  ${stderr.cyan(formatResumeCommand(file, threadId, flags, state.interrupts))}`,
  ]);
}

function formatResumeCommand(
  file: string | undefined,
  threadId: string,
  { db, context, configurable, recursionLimit }: RunFlags,
  interrupts: readonly Interrupt[],
): string {
  const options = {
    thread: threadId,
    db: db?.replace(/(:\/\/[^:/]*:).*@/, "$1PASSWORD@").replace(/(password=)[^&]*/i, "$1PASSWORD"),
    context,
    configurable,
    "recursion-limit": recursionLimit,
  };
  const args = [
    ...(process.env.npm_command === "exec" ? ["npx"] : []),
    "edgewise",
    "run",
    ...(file === undefined ? [] : [file]),
    ...Object.entries(options).flatMap(([name, value]) =>
      value === undefined ? [] : [`--${name}`, String(value)],
    ),
    "--resume",
    ...(interrupts.length > 1
      ? [`{${interrupts.map(({ id }) => `"${id}": ANSWER`).join(", ")}}`]
      : interrupts.map(getResumePlaceholder)),
  ];
  return escapeLine(args.map(quoteShellArgument).join(" "));
}

function quoteShellArgument(argument: string): string {
  return /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`;
}
