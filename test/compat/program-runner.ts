/** Compiles the files in programs/, and runs them in child processes. */
import { execFile } from "node:child_process";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll } from "vitest";

export const REPOSITORY_ROOT = join(import.meta.dirname, "../..");

export const REGISTER_FLAGS = ["--import", "edgewise/register"];

// The output is inside the repository, so that a compiled program can resolve its packages.
const cacheDirectory = join(REPOSITORY_ROOT, "node_modules/.cache");
await mkdir(cacheDirectory, { recursive: true });
export const outputDirectory = await mkdtemp(join(cacheDirectory, "compat-"));
afterAll(() => rm(outputDirectory, { recursive: true }));

/** Runs Node with `args`, and parses its standard output as JSON. */
export async function runNode(...args) {
  const options = { cwd: REPOSITORY_ROOT, env: { PATH: process.env.PATH }, maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)(process.execPath, args, options);
  return JSON.parse(stdout);
}

/** Bundles `programs/NAME.ts`, and returns the output path. Packages stay external by default. */
export async function compileProgram(name, fileName = `${name}.mjs`, buildOptions = {}) {
  const outfile = join(outputDirectory, fileName);
  await build({
    absWorkingDir: REPOSITORY_ROOT,
    entryPoints: [`test/compat/programs/${name}.ts`],
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    ...buildOptions,
  });
  return outfile;
}
