#!/usr/bin/env node
import { createProgram } from "./program.ts";
import { flushAndExit } from "./terminal/output.ts";

// EPIPE means that the reader, such as `head`, has closed the pipe, which is not a failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

// If the event loop empties before the command finishes, Node would exit silently with code 0.
process.once(
  "beforeExit",
  () => void exitWithError(new Error("The graph awaits a promise that can never settle.")),
);

createProgram().parseAsync().catch(exitWithError);

async function exitWithError(error: unknown): Promise<void> {
  const { reportError } = await import("./diagnostics.ts");
  await flushAndExit(reportError(error));
}
