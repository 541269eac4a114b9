import { styleText } from "node:util";

const TEXT_FORMATS = ["bold", "dim", "red", "green", "yellow", "cyan"] as const;

/** Moves the cursor to the start of the line, and erases the line. */
export const CLEAR_LINE = "\r\x1b[K";

/** The process's exit codes, which docs/cli.md lists. */
export const EXIT_CODE = { success: 0, failure: 1, usageError: 2, interrupted: 3 } as const;

/** Text formatters. Each returns its argument unchanged if the stream does not support color. */
export type Style = Record<(typeof TEXT_FORMATS)[number], (text: string) => string>;

/** Standard output or standard error. */
export interface Output extends Style {
  readonly isTerminal: boolean;
  /** The line width in columns. It is infinite for a file or a pipe. */
  readonly width: number;
  write(text: string): void;
  writeLine(text?: string): void;
  writeLines(lines: readonly string[]): void;
  /** Resolves once all earlier writes have been handed to the operating system. */
  flush(): Promise<unknown>;
}

function createOutput(stream: NodeJS.WriteStream): Output {
  const isTerminal = stream.isTTY === true && process.env.TERM !== "dumb";
  const formatters = TEXT_FORMATS.map((format) => [
    format,
    (text: string) => text && styleText(format, text, { stream }),
  ]);
  // Bound early, because `redirectUserOutput` and `Screen` replace `stream.write`.
  const write = stream.write.bind(stream);
  return {
    ...(Object.fromEntries(formatters) as Style),
    isTerminal,
    get width() {
      return (isTerminal && stream.columns) || Number.POSITIVE_INFINITY;
    },
    write: (text) => void write(text),
    writeLine: (text = "") => void write(`${text}\n`),
    writeLines: (lines) => void write(lines.map((line) => `${line}\n`).join("")),
    flush: () => new Promise((resolve) => write("", resolve)),
  };
}

/** Receives a command's result. */
export const stdout = createOutput(process.stdout);
/** Receives progress, prompts and errors. */
export const stderr = createOutput(process.stderr);

/** Sends the output of user code to standard error, so that standard output has only the result. */
export function redirectUserOutput(): void {
  process.stdout.write = (...args: unknown[]) =>
    Reflect.apply(process.stderr.write, process.stderr, args);
}

/** Exits once the output is flushed, even if user code has left a socket or timer open. */
export async function flushAndExit(exitCode: number): Promise<never> {
  await Promise.all([stdout.flush(), stderr.flush()]);
  process.exit(exitCode);
}
