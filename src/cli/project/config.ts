/** Interprets a command's FILE argument, which names a source file or a langgraph.json. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { quote, suggestName } from "../../core/errors/format.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import { UsageError } from "../errors.ts";
import { parseJson, readTextFile } from "../input.ts";
import { formatFilePath } from "../terminal/text.ts";

const CONFIG_FILE_NAME = "langgraph.json";
const GRAPHS_EXAMPLE = '"graphs": { "agent": "./graph.ts:graph" }';

/** A parsed `file` or `file:export`. */
export interface ExportReference {
  readonly file: string;
  readonly exportName: string | undefined;
}

export interface GraphReference extends ExportReference {
  /** The graph's key in langgraph.json, if it came from there. */
  readonly graphName?: string;
}

export interface ProjectConfig {
  /** The source file or langgraph.json. */
  readonly path: string;
  /** The base of relative paths: the directory of langgraph.json, or else the working directory. */
  readonly rootDirectory: string;
  readonly graphs: readonly GraphReference[];
  /** The unvalidated `env` field of langgraph.json. */
  readonly env?: unknown;
  /** The unvalidated `auth` field of langgraph.json. */
  readonly auth?: unknown;
}

/** Accepts backslashes on every platform, since a config written on Windows may run on Linux. */
export function resolvePortablePath(directory: string, path: string): string {
  return resolve(directory, path.replaceAll("\\", "/"));
}

/** Splits `text` at its last colon, unless that colon follows a Windows drive letter. */
export function parseExportReference(text: string, directory: string): ExportReference {
  const [, path = text, exportName] = /^(.{2,}):([^:/\\]+)$/.exec(text) ?? [];
  return { file: resolvePortablePath(directory, path), exportName };
}

export function readProjectConfig(fileArgument = CONFIG_FILE_NAME): ProjectConfig {
  const { file, exportName } = parseExportReference(fileArgument, ".");
  const isDirectory = existsSync(file) && statSync(file).isDirectory();
  const path = isDirectory ? join(file, CONFIG_FILE_NAME) : file;
  if (!existsSync(path)) {
    const fix = path.endsWith(CONFIG_FILE_NAME)
      ? " Specify the .ts or .js file that exports your graph."
      : "";
    throw new UsageError(`There is no file ${formatFilePath(path)}.${fix}`);
  }
  if (extname(path).toLowerCase() === ".json") return readConfigFile(path, exportName);
  return { path, rootDirectory: resolve("."), graphs: [{ file, exportName }] };
}

function readConfigFile(path: string, selectedName: string | undefined): ProjectConfig {
  const displayPath = formatFilePath(path);
  const { graphs: graphsField, env, auth } = Object(parseJson(readTextFile(path), displayPath));
  const graphNames = isPlainObject(graphsField) ? Object.keys(graphsField) : [];
  if (graphNames.length === 0) {
    throw new UsageError(`${displayPath} lists no graphs. Add ${GRAPHS_EXAMPLE}.`);
  }
  if (selectedName !== undefined && !graphNames.includes(selectedName)) {
    const hint = suggestName(selectedName, graphNames, "graphs");
    throw new UsageError(`${displayPath} has no graph ${quote(selectedName)}. ${hint}`);
  }

  const rootDirectory = dirname(path);
  const graphs = (selectedName === undefined ? graphNames : [selectedName]).map((graphName) => {
    const entry: unknown = graphsField[graphName];
    const text = isPlainObject(entry) ? entry.path : entry;
    if (typeof text === "string")
      return { graphName, ...parseExportReference(text, rootDirectory) };
    throw new UsageError(
      `Graph ${quote(graphName)} in ${basename(path)} needs a path, as in ${GRAPHS_EXAMPLE}.`,
    );
  });
  return { path, rootDirectory, graphs, env, auth };
}
