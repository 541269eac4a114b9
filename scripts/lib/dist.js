// Each part of dist/ is built in memory, as a list of { path, contents }, and then written.
import {
  mkdir,
  mkdtempDisposable,
  readdir,
  readFile,
  rename,
  rm,
  writeFile,
} from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";
import manifest from "../../package.json" with { type: "json" };
import { repositoryRoot, runNode } from "./command.js";

const outputDirectory = join(repositoryRoot, "dist");

/** Returns every path in a package.json field, through nested conditions. */
const listTargets = (field) =>
  typeof field === "string" ? [field] : Object.values(field).flatMap(listTargets);

/**
 * Bundles each entry of the package, because a few files load much faster than hundreds. The entries
 * share chunks, so a process has one copy of the engine whichever entries it imports.
 */
export async function buildCode() {
  const sourcePaths = listTargets([manifest.exports, manifest.imports, manifest.bin])
    .filter((target) => target.endsWith(".js"))
    .map((target) => target.replace("dist/", "src/").replace(/\.js$/, ".ts"));
  const { outputFiles } = await build({
    absWorkingDir: repositoryRoot,
    entryPoints: [...new Set(sourcePaths)],
    outdir: "dist",
    outbase: "src",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    packages: "external",
    external: Object.keys(manifest.imports),
    format: "esm",
    platform: "node",
    target: "node26",
    plugins: [await createEngineChunkPlugin()],
    write: false,
  });
  return outputFiles;
}

/**
 * esbuild creates a chunk for each set of entries that reach a file. This plugin makes every file
 * outside the root entry import all of that entry, so the engine is one chunk instead of twenty.
 */
async function createEngineChunkPlugin() {
  const rootEntry = join(repositoryRoot, "src/entries/index.ts");
  const { metafile } = await build({
    absWorkingDir: repositoryRoot,
    entryPoints: [rootEntry],
    bundle: true,
    external: Object.keys(manifest.imports),
    metafile: true,
    write: false,
  });
  const enginePaths = new Set(
    Object.keys(metafile.inputs).map((path) => join(repositoryRoot, path)),
  );
  return {
    name: "engine-chunk",
    setup({ onLoad }) {
      onLoad({ filter: /\.ts$/ }, async ({ path }) => {
        // The engine imports a renderer loader statically, so that one must not import the engine.
        if (enginePaths.has(path) || path.includes("load-renderer")) return undefined;
        const source = await readFile(path, "utf8");
        return { contents: `${source}\nimport ${JSON.stringify(rootEntry)};`, loader: "ts" };
      });
    },
  };
}

/** Emits the declaration files, without checking: `npm run typecheck` does that. */
export async function buildTypes() {
  await using staging = await mkdtempDisposable(join(tmpdir(), "edgewise-types-"));
  runNode(["node_modules/typescript/bin/tsc", "--noCheck", "--outDir", staging.path]);
  return await Array.fromAsync(await listFiles(staging.path), async (path) => ({
    path: join(outputDirectory, relative(staging.path, path)),
    contents: await readFile(path),
  }));
}

/** Builds the inspector, which the package includes as static files. */
export async function buildInspector() {
  const vite = await import("vite");
  const { output } = await vite.build({
    root: join(repositoryRoot, "inspector"),
    logLevel: "warn",
    build: { write: false },
  });
  return output.map((file) => ({
    path: join(outputDirectory, "inspector", file.fileName),
    contents: file.code ?? file.source,
  }));
}

/**
 * Writes `files` without breaking a process that is loading dist/: each write is atomic, chunks are
 * written before the entries that import them, and older chunks remain.
 */
export async function writeFiles(files) {
  const isChunk = ({ path }) => dirname(path) === join(outputDirectory, "chunks");
  await Promise.all(files.filter(isChunk).map(writeAtomically));
  await Promise.all(files.filter((file) => !isChunk(file)).map(writeAtomically));
}

async function writeAtomically({ path, contents }) {
  const bytes = Buffer.from(contents);
  const tempPath = `${path}.${process.pid}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(tempPath, bytes, { mode: bytes.toString("utf8", 0, 2) === "#!" ? 0o755 : 0o644 });
  await rename(tempPath, path);
}

/** Removes every file in dist/ that is not one of `files`. */
export async function removeStaleFiles(files) {
  const currentPaths = new Set(files.map(({ path }) => path));
  for (const path of await listFiles(outputDirectory)) if (!currentPaths.has(path)) await rm(path);
}

async function listFiles(directory) {
  const entries = await readdir(directory, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((file) => join(file.parentPath, file.name));
}
