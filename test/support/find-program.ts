import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Returns the path in the environment `variable`, or the first of `names` on PATH, or warns. */
export function findProgram(title: string, variable: string, names: string[]): string | undefined {
  const programPath =
    process.env[variable] ||
    (process.env.PATH ?? "")
      .split(delimiter)
      .flatMap((directory) => names.map((name) => join(directory, name)))
      .find((path) => existsSync(path));
  if (!programPath)
    console.warn(`Skipping the ${title} tests: put it on PATH, or set ${variable}.`);
  return programPath;
}
