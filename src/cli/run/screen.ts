import { truncateText } from "../terminal/layout.ts";
import { CLEAR_LINE, stderr } from "../terminal/output.ts";
import { escapeMultiline } from "../terminal/text.ts";

const SPINNER_FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_INTERVAL_MS = 100;

/**
 * Owns standard error during a run. Below the completed lines it shows either streamed model text
 * or, on a terminal, a status line. It ends that line before user code writes anything.
 */
export class Screen {
  readonly #getStatus: () => string;
  readonly #timer: NodeJS.Timeout | undefined;
  readonly #originalWrite = process.stderr.write;
  /** The content of the last line, if that line is unterminated. */
  #partialLine: "status" | "stream" | "user" | undefined;
  /** The `source` of the text in the partial line. */
  #streamSource: unknown;

  constructor(getStatus: () => string) {
    this.#getStatus = getStatus;
    if (stderr.isTerminal)
      this.#timer = setInterval(() => this.redrawStatus(), FRAME_INTERVAL_MS).unref();
    process.stderr.write = (...args: unknown[]) => {
      if (this.#partialLine !== "user") this.#endLine();
      this.#partialLine = String(args[0]).endsWith("\n") ? undefined : "user";
      return Reflect.apply(this.#originalWrite, process.stderr, args);
    };
  }

  writeLine(text: string): void {
    this.#endLine();
    stderr.writeLine(text);
  }

  /** Appends `text` from `source`. Prints `heading` first, unless the last output was from `source`. */
  writeStreamedText(source: unknown, heading: string, text: string): void {
    const margin = stderr.dim("  │ ");
    if (this.#streamSource !== source) {
      this.writeLine(heading);
      stderr.write(margin);
    }
    this.#streamSource = source;
    this.#partialLine = "stream";
    stderr.write(escapeMultiline(text).replaceAll("\n", `\n${margin}`));
  }

  redrawStatus(): void {
    if (!this.#timer || (this.#partialLine && this.#partialLine !== "status")) return;
    const status = truncateText(this.#getStatus(), stderr.width - 3);
    const frame = SPINNER_FRAMES.charAt(
      (performance.now() / FRAME_INTERVAL_MS) % SPINNER_FRAMES.length,
    );
    stderr.write(CLEAR_LINE + (status && `${stderr.cyan(frame)} ${status}`));
    this.#partialLine = "status";
  }

  close(): void {
    clearInterval(this.#timer);
    process.stderr.write = this.#originalWrite;
    this.#endLine();
  }

  #endLine(): void {
    if (this.#partialLine) stderr.write(this.#partialLine === "status" ? CLEAR_LINE : "\n");
    this.#partialLine = undefined;
    this.#streamSource = undefined;
  }
}
