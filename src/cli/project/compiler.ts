/** Compiles one source file with esbuild, using the options of that file's own tsconfig.json. */
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import { dirname, extname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import type { Loader, TransformFailure, TransformOptions } from "esbuild";
import { createFilesMatcher, getTsconfig, parseTsconfig, type TsConfigResult } from "get-tsconfig";
import { parseJson, readTextFile } from "../input.ts";
import { edgewiseRequire } from "../installation.ts";
import { addStackFrame } from "../source-location.ts";
import { formatFilePath } from "../terminal/text.ts";

export interface CompiledModule {
  readonly format: "module" | "commonjs";
  /** JavaScript with an inline source map. */
  readonly source: string;
}

const COMMONJS_EXPORT = /^\s*(module\.exports|exports\.\w+|export)\s*=/m;
const esbuildVersion: string = edgewiseRequire("esbuild/package.json").version;

/**
 * Returns the tsconfig.json nearest to `path` or, if that does not include `path`, the project among
 * its `references` that does. `cache` memoizes file system reads.
 */
export function loadTsconfig(path: string, cache: Map<string, string>): TsConfigResult | undefined {
  const nearest = getTsconfig(dirname(path), undefined, cache) ?? undefined;
  if (!nearest?.config.references) return nearest;
  const references = nearest.config.references
    .map((reference) => resolve(dirname(nearest.path), reference.path))
    .map((target) => (target.endsWith(".json") ? target : join(target, "tsconfig.json")))
    .filter((configPath) => existsSync(configPath))
    .map((configPath) => ({ path: configPath, config: parseTsconfig(configPath, cache) }));
  return [nearest, ...references].find((tsconfig) => createFilesMatcher(tsconfig)(path)) ?? nearest;
}

/** Returns the `type` field of the package.json that governs `path`. */
export function getPackageType(path: string): unknown {
  const manifestPath = findPackageJSON(pathToFileURL(path));
  if (!manifestPath?.endsWith("package.json")) return undefined;
  return Object(parseJson(readTextFile(manifestPath), formatFilePath(manifestPath))).type;
}

/** Whether `source` is syntactically valid as the body of a CommonJS module. It is not evaluated. */
export function isValidCommonJs(source: string): boolean {
  try {
    compileFunction(source);
    return true;
  } catch {
    return false;
  }
}

/** Throws a `SyntaxError` with the file and line if the JavaScript file at `path` has one. */
export function assertValidSyntax(path: string): void {
  transformSource(path, readFileSync(path, "utf8"), {});
}

export function compileModule(path: string, tsconfig: TsConfigResult | undefined): CompiledModule {
  const source = readFileSync(path, "utf8");
  const compilerOptions = tsconfig?.config.compilerOptions ?? {};
  const isCommonJs = shouldEmitCommonJs(path, source, compilerOptions.module);
  const options: TransformOptions = {
    loader: extname(path).replace(/^\.[cm]?/, "") as Loader,
    format: isCommonJs ? "cjs" : "esm",
    platform: "node",
    target: `node${process.versions.node}`,
    charset: "utf8",
    sourcefile: path,
    sourcemap: "inline",
    sourcesContent: false,
    // Stored data refers to registered classes and to tasks by name.
    keepNames: true,
    // "preserve" leaves JSX to a bundler, and those default to the automatic runtime.
    ...(compilerOptions.jsx === "preserve" && { jsx: "automatic" }),
    // tsc emits modules in strict mode, where a write to the frozen state throws.
    tsconfigRaw: JSON.stringify({ compilerOptions: { ...compilerOptions, alwaysStrict: true } }),
    ...(!isCommonJs && COMMONJS_GLOBALS),
  };
  const code = readThroughCache(path, [source, options], () => {
    // get-tsconfig skips over a syntax error, which would silently drop options. esbuild reports it.
    if (tsconfig) transformSource(tsconfig.path, "", { tsconfigRaw: readTextFile(tsconfig.path) });
    return transformSource(path, source, options);
  });
  return { format: isCommonJs ? "commonjs" : "module", source: code };
}

/** Defines CommonJS's globals in an ES module, unless the module declares them itself. */
const COMMONJS_GLOBALS = {
  banner:
    'import.meta.require = process.getBuiltinModule("module").createRequire(import.meta.url);',
  define: {
    require: "import.meta.require",
    module: "import.meta",
    __dirname: "import.meta.dirname",
    __filename: "import.meta.filename",
  },
};

/** Follows tsc: the extension decides, then the package's `type`, then the `module` option. */
function shouldEmitCommonJs(path: string, source: string, moduleOption = "esnext"): boolean {
  if (/\.(mts|json)$/.test(path)) return false;
  if (path.endsWith(".cts")) return true;
  if (getPackageType(path) === "module") return false;
  return /^(commonjs|node)/i.test(moduleOption) || COMMONJS_EXPORT.test(source);
}

/**
 * Returns the result of `compile`, cached on disk under the hash of `inputs`. Starting esbuild takes
 * longer than running a small graph.
 */
function readThroughCache(path: string, inputs: unknown, compile: () => string): string {
  const directory = findCacheDirectory(dirname(path));
  if (!directory) return compile();
  const key = hash("sha256", JSON.stringify([esbuildVersion, inputs]));
  const cachePath = join(directory, `${key}.js`);
  if (existsSync(cachePath)) return readFileSync(cachePath, "utf8");
  const code = compile();
  try {
    mkdirSync(directory, { recursive: true });
    // The rename keeps a concurrent process from reading a partial file.
    writeFileSync(`${cachePath}.${process.pid}`, code);
    renameSync(`${cachePath}.${process.pid}`, cachePath);
  } catch {
    // A deployment's file system may be read-only.
  }
  return code;
}

/** Uses the nearest node_modules, since other users can write to the temporary directory. */
function findCacheDirectory(directory: string): string | undefined {
  const nodeModules = join(directory, "node_modules");
  if (existsSync(nodeModules)) return join(nodeModules, ".cache", "edgewise");
  return dirname(directory) === directory ? undefined : findCacheDirectory(dirname(directory));
}

/** Runs esbuild, and converts its first error to a `SyntaxError` located in `path`. */
function transformSource(path: string, source: string, options: TransformOptions): string {
  const { transformSync } = edgewiseRequire("esbuild") as typeof import("esbuild");
  try {
    return transformSync(source, options).code;
  } catch (error) {
    const [message] = (error as Partial<TransformFailure>).errors ?? [];
    if (!message?.location) throw error;
    const { line, column } = message.location;
    const position = path.endsWith(".json") ? ` at line ${line}, column ${column + 1}` : "";
    throw addStackFrame(new SyntaxError(message.text + position), { file: path, line });
  }
}
