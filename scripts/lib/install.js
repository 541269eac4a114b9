import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot, runNpm } from "./command.js";

const readJson = (path) => JSON.parse(readFileSync(join(repositoryRoot, path), "utf8"));

/** Installs the locked dependencies, unless all are present. Requires only Node and npm. */
export function installDependencies() {
  const { packages } = readJson("package-lock.json");
  const { dependencies, devDependencies } = packages[""];
  const isInstalled = (name) => {
    const manifestPath = `node_modules/${name}/package.json`;
    return (
      existsSync(join(repositoryRoot, manifestPath)) &&
      readJson(manifestPath).version === packages[`node_modules/${name}`].version
    );
  };
  if (Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) return;
  console.error("Installing dependencies. This happens once.");
  runNpm(["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
}
