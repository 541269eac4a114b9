// Builds dist/. Arguments select the parts to build: `npm run build -- code types`.
import { buildCode, buildInspector, buildTypes, removeStaleFiles, writeFiles } from "./lib/dist.js";

const BUILDERS = { code: buildCode, types: buildTypes, inspector: buildInspector };
const partNames = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BUILDERS);

const files = [];
for (const name of partNames) {
  if (!Object.hasOwn(BUILDERS, name)) {
    throw new Error(`Unknown part "${name}". Expected one of ${Object.keys(BUILDERS).join(", ")}.`);
  }
  files.push(...(await BUILDERS[name]()));
}
await writeFiles(files);

// npm runs `prepare` before it packs, publishes or installs from git, so nothing stale is shipped.
if (process.env.npm_lifecycle_event === "prepare") await removeStaleFiles(files);
