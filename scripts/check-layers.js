// Checks that each directory of src/ imports only from the layers before it.
// Usage: node scripts/check-layers.js [sourceDirectory]
import { globSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

/** The directories of src/, lowest layer first. ARCHITECTURE.md describes each. */
const LAYERS = [
  "core",
  "diagram",
  "runtime",
  "persistence",
  "graph",
  "protocol",
  "integrations",
  "testing",
  "compat",
  "server",
  "cli",
  "entries",
];

/** A relative specifier in an import, a re-export, an `import()` or a module augmentation. */
const RELATIVE_SPECIFIER = /\b(?:from |import |import\(\s*|declare module )"(\.[^"]*)"/g;

const getLayer = (path) => path.split(sep)[0];

function findViolations(sourceDirectory, path) {
  const layer = getLayer(path);
  if (!LAYERS.includes(layer)) return [`${path} is in no layer.`];
  const allowedLayers = LAYERS.slice(0, LAYERS.indexOf(layer) + 1);
  const source = readFileSync(join(sourceDirectory, path), "utf8");
  return [...source.matchAll(RELATIVE_SPECIFIER)]
    .map(([, specifier]) => join(dirname(path), specifier))
    .filter((target) => !allowedLayers.includes(getLayer(target)))
    .map((target) => `${path} imports ${target}, which is not in ${layer} or a lower layer.`);
}

const [sourceDirectory = join(import.meta.dirname, "../src")] = process.argv.slice(2);
const paths = globSync("**/*.ts", { cwd: sourceDirectory });
const violations = paths.flatMap((path) => findViolations(sourceDirectory, path));
if (paths.length === 0) violations.push(`${sourceDirectory} has no TypeScript files.`);

for (const violation of violations) console.error(violation);
process.exitCode = violations.length > 0 ? 1 : 0;
