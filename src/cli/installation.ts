/** Locates the running copy of Edgewise, and distinguishes its files from the user's. */
import { createRequire } from "node:module";
import { dirname, join, resolve, sep } from "node:path";

const MANIFEST_SPECIFIER = "edgewise/package.json";

/** Resolves specifiers from the running copy of Edgewise. */
export const edgewiseRequire = createRequire(import.meta.url);

const manifestPath = edgewiseRequire.resolve(MANIFEST_SPECIFIER);

/** The running copy's `dist` directory, with a trailing separator. */
export const DIST_DIRECTORY = join(dirname(manifestPath), "dist", sep);

export const { version } = edgewiseRequire(manifestPath) as { version: string };

/** Whether `path` belongs to neither a dependency nor Edgewise. */
export function isUserFile(path: string): boolean {
  return !path.startsWith(DIST_DIRECTORY) && !path.includes(`${sep}node_modules${sep}`);
}

/** Resolves `specifier` as `require` would in the directory `path`, or returns undefined. */
export function resolveFrom(path: string, specifier: string): string | undefined {
  try {
    return createRequire(resolve(path, "_")).resolve(specifier);
  } catch {
    return undefined;
  }
}

/** Returns the executable of the Edgewise that `path` resolves, unless that is the running copy. */
export function findProjectExecutable(path: string): string | undefined {
  const projectManifestPath = resolveFrom(path, MANIFEST_SPECIFIER);
  if (projectManifestPath === undefined || projectManifestPath === manifestPath) return undefined;
  const { bin } = edgewiseRequire(projectManifestPath) as { bin: { edgewise: string } };
  return join(dirname(projectManifestPath), bin.edgewise);
}
