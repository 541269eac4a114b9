/** Converts errors to diagnostics, and prints them with their source lines. */

import { EdgewiseError } from "../core/errors/edgewise-error.ts";
import { errorOrigin } from "../core/errors/error-origin.ts";
import { getErrorMessage } from "../core/errors/format.ts";
import { InvalidEdgeError } from "../core/errors/graph-errors.ts";
import { formatNodeName } from "../core/plan/diagnostics.ts";
import { UsageError } from "./errors.ts";
import { DIST_DIRECTORY } from "./installation.ts";
import {
  findUserFrame,
  formatLocation,
  readSourceLine,
  type SourceLocation,
} from "./source-location.ts";
import { truncateText, wrapText } from "./terminal/layout.ts";
import { EXIT_CODE, type Output, stderr } from "./terminal/output.ts";
import { escapeLine, escapeMultiline } from "./terminal/text.ts";

const MIN_EXCERPT_WIDTH = 20;
const MAX_EXCERPT_WIDTH = 120;

/** An error or warning about the user's graph. */
export interface SourceDiagnostic {
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly code?: string | undefined;
  readonly location?: SourceLocation | undefined;
  /** Lines to list under the message, such as the ids of the affected threads. */
  readonly details?: readonly string[];
}

export function printDiagnostic(output: Output, diagnostic: SourceDiagnostic): void {
  const { severity, message, code, location, details = [] } = diagnostic;
  const suffix = code ? ` ${output.dim(`[${code}]`)}` : "";
  const text = `${formatSeverity(output, severity)} ${escapeMultiline(message)}${suffix}`;
  output.writeLine(wrapText(text, output.width, "  "));
  output.writeLines(details.map((detail) => `  ${escapeLine(detail)}`));
  if (!location) return;
  const label = escapeLine(formatLocation(location));
  const availableWidth = Math.min(output.width - label.length - 4, MAX_EXCERPT_WIDTH);
  const excerpt = truncateText(
    escapeMultiline(readSourceLine(location)),
    Math.max(availableWidth, MIN_EXCERPT_WIDTH),
  );
  output.writeLine(`  ${output.cyan(label)}  ${output.dim(excerpt)}`);
}

/** Returns one diagnostic for each compile error in `error`, or else one for `error` itself. */
export function toDiagnostics(error: unknown): SourceDiagnostic[] {
  const severity = "error";
  const location = error instanceof Error ? findUserFrame(error.stack) : undefined;
  if (error instanceof InvalidEdgeError && error.faults.length > 0) {
    return error.faults.map(({ code, message, site }) => {
      return { severity, code, message, location: findUserFrame(site?.stack) ?? location };
    });
  }
  if (error instanceof EdgewiseError) {
    return [{ severity, code: error.code, message: error.message, location }];
  }
  const packageName = getMissingPeerDependency(error);
  if (packageName) {
    const message = `The package ${packageName} is not installed. Run: npm install ${packageName}`;
    return [{ severity, code: "MISSING_PACKAGE", message, location }];
  }
  const origin = errorOrigin(error);
  const nodePath = origin && [...origin.parents, origin.node].map(formatNodeName).join(" > ");
  const errorName = error instanceof Error && error.name !== "Error" ? `${error.name}: ` : "";
  // Node appends the importing files to a resolution error, which `location` makes redundant.
  const text = getErrorMessage(error).replace(
    /^(Cannot find .+?)(\nRequire stack:| imported from ).*/s,
    "$1",
  );
  // Each file is compiled in isolation, so the compiler cannot tell that a re-export is a type.
  const isMissingExport =
    text.includes("does not provide an export named") && /\.m?tsx?$/.test(location?.file ?? "");
  const hint = isMissingExport ? '. If it is a type, mark it with "type".' : "";
  const message = `${nodePath ? `Node ${nodePath} threw ` : ""}${errorName}${text}${hint}`;
  return [{ severity, message, location }];
}

/** Prints `error` to standard error, and returns the exit code for it. */
export function reportError(error: unknown): number {
  if (error instanceof UsageError) {
    stderr.writeLine(`${formatSeverity(stderr, "error")} ${escapeLine(error.message)}`);
    return EXIT_CODE.usageError;
  }
  for (const diagnostic of toDiagnostics(error)) printDiagnostic(stderr, diagnostic);
  if (process.env.EDGEWISE_DEBUG && error instanceof Error) {
    stderr.writeLine(escapeMultiline(`${error.stack}`));
  }
  return EXIT_CODE.failure;
}

function formatSeverity(output: Output, severity: SourceDiagnostic["severity"]): string {
  return (severity === "error" ? output.red : output.yellow)(output.bold(`${severity}:`));
}

/** Returns the package's name if `error` is Edgewise's failure to import an optional dependency. */
function getMissingPeerDependency(error: unknown): string | undefined {
  const [, packageName, importer] =
    /^Cannot find package '(.+?)' imported from (.+)/.exec(getErrorMessage(error)) ?? [];
  return importer?.startsWith(DIST_DIRECTORY) ? packageName : undefined;
}
