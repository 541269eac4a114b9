/** Obtains the resume value for an interrupt, from `--resume` or from a terminal prompt. */
import { createInterface } from "node:readline/promises";
import { setTimeout } from "node:timers/promises";
import { isPlainObject } from "../../core/values/plain-object.ts";
import { isApprovalRequest } from "../../integrations/agent/approval.ts";
import type { Interrupt } from "../../runtime/state-snapshot.ts";
import { reportError } from "../diagnostics.ts";
import { UsageError } from "../errors.ts";
import { parseJson } from "../input.ts";
import { formatInterrupt } from "../terminal/format.ts";
import { stderr } from "../terminal/output.ts";
import { escapeLine } from "../terminal/text.ts";

const TYPEAHEAD_DRAIN_MS = 20;
const JSON_SCALAR = /^(null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)$/;

export function isInteractive(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Returns the word that stands for the resume value in a printed command. */
export function getResumePlaceholder(interrupt: Interrupt): string {
  return expectsBoolean(interrupt) ? "YES_OR_NO" : "ANSWER";
}

/** Converts `input` to the value that `interrupt()` returns: JSON if it is JSON, or else text. */
export function parseResumeValue(input: string, interrupt: Interrupt): unknown {
  const text = input.trim();
  const schemaType = interrupt.response_schema?.type;
  if (/^["[{]/.test(text)) return parseJson(text, "The resume value");
  // The placeholder is a truthy string, so a command pasted unchanged would count as approval.
  if (text === getResumePlaceholder(interrupt)) {
    throw new UsageError(`Replace ${text} with the resume value.`);
  }
  if (schemaType === "string") return text;

  if (/^(y|yes|n|no|true|false)$/i.test(text)) {
    const isAffirmative = /^[yt]/i.test(text);
    if (/^[tf]/i.test(text) || expectsBoolean(interrupt)) return isAffirmative;
    if (getEnumValues(interrupt)?.includes(text)) return text;
    // The string "no" is truthy too.
    throw new UsageError(
      `Enter ${isAffirmative} for the boolean, or "${text}" with its quotes for the string.`,
    );
  }
  if (schemaType === "boolean") throw new UsageError("Enter yes or no.");
  return JSON_SCALAR.test(text) ? parseJson(text, "The resume value") : text;
}

/** Prompts until the input parses. Resolves to undefined at Ctrl-C or Ctrl-D. */
export async function promptForResumeValue(
  interrupt: Interrupt,
  signal: AbortSignal,
): Promise<{ readonly value: unknown } | undefined> {
  stderr.writeLines(["", ...formatInterrupt(stderr, interrupt)]);
  for (;;) {
    const line = await promptForLine(getInputHint(interrupt), signal);
    if (line === undefined) return undefined;
    try {
      if (line.trim()) return { value: parseResumeValue(line, interrupt) };
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      reportError(error);
    }
  }
}

/** Reads one line from the terminal. Resolves to undefined at Ctrl-C or Ctrl-D. */
export async function promptForLine(
  hint: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  // Discards the keys that were pressed before the prompt, so that they cannot approve anything.
  process.stdin.setRawMode(true).resume();
  await setTimeout(TYPEAHEAD_DRAIN_MS);

  using readline = createInterface({ input: process.stdin, output: process.stderr });
  // In raw mode the terminal sends Ctrl-C as a key, not as a signal.
  readline.on("SIGINT", () => process.emit("SIGINT", "SIGINT"));
  const prompt = `  ${stderr.dim(escapeLine(hint))} ${stderr.cyan("›")} `;
  return await Promise.race([
    new Promise<undefined>((resolve) => readline.once("close", () => resolve(undefined))),
    readline.question(prompt, { signal }).catch(() => undefined),
  ]);
}

function expectsBoolean({ value, response_schema }: Interrupt): boolean {
  return response_schema?.type === "boolean" || isApprovalRequest(value);
}

function getEnumValues({ response_schema }: Interrupt): readonly unknown[] | undefined {
  return Array.isArray(response_schema?.enum) ? response_schema.enum : undefined;
}

function getInputHint(interrupt: Interrupt): string {
  if (expectsBoolean(interrupt)) return "y/n";
  const schema = interrupt.response_schema;
  if (isPlainObject(schema?.properties))
    return `JSON with ${Object.keys(schema.properties).join(", ")}`;
  return getEnumValues(interrupt)?.join("/") ?? String(schema?.type ?? "text or JSON");
}
