/** Loads environment variables from `.env`, or from the `env` field of langgraph.json. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { describeType, quote } from "../../core/errors/format.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import { printDiagnostic } from "../diagnostics.ts";
import { UsageError } from "../errors.ts";
import { readTextFile } from "../input.ts";
import { stderr } from "../terminal/output.ts";
import { formatFilePath } from "../terminal/text.ts";
import { resolvePortablePath } from "./config.ts";

/** The variables that this module has set. A reload replaces these, but never an inherited one. */
const loadedNames = new Set<string>();

/**
 * Loads the variables that `envField`, the `env` of langgraph.json, names or lists. Unless it names
 * a file, loads the `.env` of `directory` first. Returns the env file's path, even if it is missing.
 */
export function loadEnv(directory: string, envField?: unknown): string {
  const isPath = typeof envField === "string";
  const variables = isPath || envField === undefined ? {} : parseEnvField(envField);
  const path = isPath ? resolvePortablePath(directory, envField) : join(directory, ".env");
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isDirectory()) setVariables(readEnvFile(path));
  // A deployment usually has no env file, and a Python virtual environment is often named .env.
  else if (stats || isPath) {
    const problem = stats ? "is a directory" : "does not exist";
    const message = `The env file ${formatFilePath(path)} ${problem}, so no variables were read from it.`;
    printDiagnostic(stderr, { severity: "warning", message });
  }
  setVariables(variables);
  return path;
}

function readEnvFile(path: string): NodeJS.Dict<string> {
  // parseEnv does not end a line at a lone CR, and takes the line after "NAME= " as the value.
  return parseEnv(
    readTextFile(path)
      .replace(/\r\n?/g, "\n")
      .replace(/=[ \t]+$/gm, "="),
  );
}

function parseEnvField(envField: unknown): NodeJS.Dict<string> {
  if (!isPlainObject(envField)) {
    throw new UsageError(
      `"env" in langgraph.json must be a file path or an object of variables, but is ${describeType(envField)}.`,
    );
  }
  const entries = Object.entries(envField).map(([name, value]) => {
    if (typeof value !== "object") return [name, String(value)];
    throw new UsageError(
      `Variable ${quote(name)} in the "env" of langgraph.json must be a string, number or boolean, ` +
        `but is ${describeType(value)}.`,
    );
  });
  return Object.fromEntries(entries);
}

function setVariables(variables: NodeJS.Dict<string>): void {
  for (const [name, value] of Object.entries(variables)) {
    if (name in process.env && !loadedNames.has(name)) continue;
    loadedNames.add(name);
    process.env[name] = value;
  }
}
