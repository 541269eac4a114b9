/** Node module hooks that resolve and compile the user's source files as tsc would. */

import { readFileSync, realpathSync, statSync } from "node:fs";
import {
  isBuiltin,
  type LoadHookSync,
  type ResolveHookSync,
  registerHooks,
  setSourceMapsSupport,
} from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createPathsMatcher, findTsconfig, type TsConfigResult } from "get-tsconfig";
import { getErrorMessage } from "../../core/errors/format.ts";
import { UsageError } from "../errors.ts";
import { readTextFile } from "../input.ts";
import { edgewiseRequire, isUserFile } from "../installation.ts";
import { addStackFrame } from "../source-location.ts";
import { formatFilePath } from "../terminal/text.ts";
import {
  assertValidSyntax,
  compileModule,
  getPackageType,
  isValidCommonJs,
  loadTsconfig,
} from "./compiler.ts";

export type ModuleExports = Readonly<Record<string, unknown>>;

const SOURCE_EXTENSION = /\.[cm]?[jt]sx?$/;
const COMPILED_EXTENSION = /\.([cm]?ts|[jt]sx)$/;
const IMPLICIT_EXTENSIONS = [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json"];

/** Imports the user's modules. Its hooks are process-wide, so a process creates at most one. */
export class ModuleLoader {
  /** The user's source files and tsconfig.json files, including any that failed to load. */
  readonly files = new Set<string>();
  readonly #tsconfigCache = new Map<string, string>();
  /** Node evaluates each URL once, so a reload appends this number to the user's URLs. */
  #generation = 0;

  constructor() {
    setSourceMapsSupport(true);
    registerHooks({ resolve: this.#resolve, load: this.#load });
  }

  async importFile(path: string): Promise<ModuleExports> {
    if (!SOURCE_EXTENSION.test(path)) {
      throw new UsageError(
        `${formatFilePath(path)} is not a .ts or .js file, or a langgraph.json.`,
      );
    }
    // Reports a missing file or a wrong encoding as a usage error.
    readTextFile(path);
    try {
      const namespace = await import(pathToFileURL(path).href);
      return Object(namespace["module.exports"] ?? namespace);
    } catch (error) {
      // Node omits the location of a syntax error in an ES module. esbuild's error includes it.
      if (error instanceof SyntaxError && error.stack?.includes("at compileSourceTextModule")) {
        for (const file of this.files) if (/\.m?js$/.test(file)) assertValidSyntax(file);
      }
      throw error;
    }
  }

  /** Makes the next import evaluate the user's modules again. Dependencies stay loaded. */
  invalidate(): void {
    for (const path of this.files) delete edgewiseRequire.cache[path];
    this.#tsconfigCache.clear();
    this.#generation++;
  }

  readonly #resolve: ResolveHookSync = (specifier, context, nextResolve) => {
    const importer = toFilePath(context.parentURL);
    const resolution =
      importer && (isUserFile(importer) || COMPILED_EXTENSION.test(importer))
        ? this.#resolveUserImport(specifier, importer, () => nextResolve(specifier, context))
        : nextResolve(specifier, context);
    const path = toFilePath(resolution.url);
    if (!path || !isUserFile(path)) return resolution;
    this.files.add(path);
    const url = new URL(resolution.url);
    if (this.#generation > 0) url.searchParams.set("generation", String(this.#generation));
    return { ...resolution, url: url.href };
  };

  #resolveUserImport(
    specifier: string,
    importer: string,
    resolveWithNode: () => ReturnType<ResolveHookSync>,
  ): ReturnType<ResolveHookSync> {
    if (isBuiltin(specifier)) return resolveWithNode();
    const findFile = (): string | undefined =>
      findSourceFile(this.#expandSpecifier(specifier, importer));
    // Node's rules take precedence in JavaScript, and tsc's in TypeScript.
    const isCompiled = COMPILED_EXTENSION.test(importer);
    let path: string | undefined;
    try {
      // A second copy of the engine would have its own classes and its own async context.
      if (/^edgewise(\/|$)/.test(specifier)) path = edgewiseRequire.resolve(specifier);
      else if (isCompiled) path = findFile();
      if (!path) return resolveWithNode();
    } catch (error) {
      // Node reports the URL that it tried for a package subpath or a `#` import.
      const attemptedPath = toFilePath((error as { url?: string }).url);
      path = attemptedPath ? findSourceFile([attemptedPath]) : isCompiled ? undefined : findFile();
      if (!path) throw addImportFrame(error as Error, specifier, importer);
    }
    return { url: pathToFileURL(realpathSync(path)).href, shortCircuit: true };
  }

  /** Returns the paths that a relative specifier, or one that tsconfig's `paths` maps, refers to. */
  #expandSpecifier(specifier: string, importer: string): string[] {
    if (/^\.\.?(\/|$)/.test(specifier)) {
      return [resolve(dirname(importer), specifier) + (/[./]$/.test(specifier) ? "/" : "")];
    }
    const tsconfig = this.#getTsconfig(importer);
    return (tsconfig && createPathsMatcher(tsconfig)?.(specifier)) ?? [];
  }

  readonly #load: LoadHookSync = (url, context, nextLoad) => {
    const path = toFilePath(url);
    if (!path || !needsCompilation(path, context)) return nextLoad(url, context);
    return { ...compileModule(path, this.#getTsconfig(path)), shortCircuit: true };
  };

  /** A dependency is outside the user's project, so no tsconfig.json applies to it. */
  #getTsconfig(path: string): TsConfigResult | undefined {
    if (!isUserFile(path)) return undefined;
    try {
      const tsconfig = loadTsconfig(path, this.#tsconfigCache);
      if (tsconfig) this.files.add(tsconfig.path);
      return tsconfig;
    } catch (error) {
      const tsconfigPath = findTsconfig(dirname(path));
      if (tsconfigPath) this.files.add(tsconfigPath);
      throw new UsageError(
        `The tsconfig.json of ${formatFilePath(path)} is invalid: ${getErrorMessage(error)}`,
      );
    }
  }
}

function toFilePath(url: string | undefined): string | undefined {
  return url?.startsWith("file:") ? fileURLToPath(url) : undefined;
}

/** Tries each of `basePaths` as a file, with an implicit extension, and then as a directory. */
function findSourceFile(basePaths: readonly string[]): string | undefined {
  const candidates = basePaths.flatMap((basePath) => [
    // "./a.js" means a.ts, even if a stale a.js exists.
    ...["ts", "tsx"].map((extension) => basePath.replace(/(?<=\.[cm]?)jsx?$/, extension)),
    basePath,
    ...IMPLICIT_EXTENSIONS.map((extension) => basePath + extension),
    ...IMPLICIT_EXTENSIONS.map((extension) => `${basePath}/index${extension}`),
  ]);
  return candidates.find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

function needsCompilation(path: string, context: Parameters<LoadHookSync>[1]): boolean {
  if (COMPILED_EXTENSION.test(path)) return true;
  if (!isUserFile(path)) return false;
  // tsc allows a JSON import without `with { type: "json" }`, and with named bindings.
  if (path.endsWith(".json")) {
    return !context.importAttributes?.type && [...context.conditions].includes("import");
  }
  // Outside a package of type "module", Node rejects ES module syntax or warns about it.
  return (
    path.endsWith(".js") &&
    getPackageType(path) !== "module" &&
    !isValidCommonJs(readFileSync(path, "utf8"))
  );
}

/** Node's resolution errors have no stack frame in `importer`, so this adds the import's line. */
function addImportFrame(error: Error, specifier: string, importer: string): Error {
  const pattern = new RegExp(`(from|import|require)[\\s(]*["'\`]${RegExp.escape(specifier)}["'\`]`);
  const lineIndex = readFileSync(importer, "utf8")
    .split("\n")
    .findIndex((line) => pattern.test(line));
  return lineIndex < 0 ? error : addStackFrame(error, { file: importer, line: lineIndex + 1 });
}
