// The suites are compiled ahead of time, so that no loader runs in a process that is measured.
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot, runNode } from "./lib/command.js";
import { installDependencies } from "./lib/install.js";

installDependencies();
const args = process.argv.slice(2);
if (!args.includes("--no-build")) runNode(["scripts/build.js", "code"]);

// Inside the repository, where "edgewise" and the peer resolve by name.
mkdirSync(join(repositoryRoot, ".edgewise"), { recursive: true });
const outdir = mkdtempSync(join(repositoryRoot, ".edgewise/bench-"));
process.on("exit", () => rmSync(outdir, { recursive: true }));

const suites = readdirSync(join(repositoryRoot, "bench/suites")).filter((file) =>
  file.endsWith(".ts"),
);
const { build } = await import("esbuild");
await build({
  absWorkingDir: join(repositoryRoot, "bench"),
  entryPoints: ["harness/main.ts", "harness/worker.ts", ...suites.map((file) => `suites/${file}`)],
  outdir,
  bundle: true,
  splitting: true,
  packages: "external",
  format: "esm",
  platform: "node",
});
runNode([join(outdir, "harness/main.js"), ...args]);
