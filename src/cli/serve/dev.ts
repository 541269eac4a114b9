import { spawn } from "node:child_process";
import { stat } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { quoteList } from "../../core/errors/format.ts";
import type { LoadFault } from "../../server/graphs.ts";
import { reportError, toDiagnostics } from "../diagnostics.ts";
import type { GraphsByName } from "../project/exported-graphs.ts";
import { Project } from "../project/project.ts";
import { formatLocation } from "../source-location.ts";
import { stdout } from "../terminal/output.ts";
import { escapeLine } from "../terminal/text.ts";
import { loadAuthenticator } from "./auth.ts";
import { type ServeFlags, startHttpServer } from "./command.ts";
import { printLogEntry } from "./log.ts";

interface DevFlags extends ServeFlags {
  readonly open?: boolean;
}

interface LoadResult {
  /** Absent if the load failed. */
  readonly graphs?: GraphsByName;
  readonly errors: readonly LoadFault[];
  /** Resolves once a file that the load depended on has changed. */
  waitUntilStale(): Promise<void>;
}

const POLL_INTERVAL_MS = 200;
const BROWSER_LAUNCHERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "open",
  win32: "explorer",
};

/** `edgewise dev`. If a reload fails, the server continues with the last graphs that loaded. */
export async function runDevServer(file: string | undefined, flags: DevFlags): Promise<void> {
  const project = new Project(file);
  let result = await tryLoad(project, () => project.loadGraphs());
  const authenticate = await loadAuthenticator(project, flags.auth);
  const { server, url } = await startHttpServer(
    { ...flags, inspector: true },
    { graphs: result.graphs ?? {}, authenticate, log: flags.log ? undefined : printLogEntry },
  );
  if (!result.graphs) server.setFaults(result.errors);
  stdout.writeLine("Open that address for the inspector. Saving the source reloads the graph.");
  if (flags.open) openBrowser(url);

  const isClosed = server.closed.then(() => true);
  while (!(await Promise.race([isClosed, result.waitUntilStale()]))) {
    result = await tryLoad(project, () => project.reloadGraphs());
    if (result.graphs) {
      server.setGraphs(result.graphs);
      stdout.writeLine(escapeLine(`Reloaded ${quoteList(Object.keys(result.graphs))}.`));
    } else server.setFaults(result.errors);
  }
}

/** Never rejects: an error from `loadGraphs` is printed, and returned for the inspector to display. */
async function tryLoad(
  project: Project,
  loadGraphs: () => Promise<GraphsByName>,
): Promise<LoadResult> {
  const startTime = Date.now();
  try {
    const graphs = await loadGraphs();
    return { graphs, errors: [], waitUntilStale: () => waitForChange(project.files, startTime) };
  } catch (error) {
    reportError(error);
    const errors = toDiagnostics(error).map(({ message, code, location }) => ({
      message,
      code,
      location: location && formatLocation(location),
    }));
    // The fix may be to create a missing file, which changes only its directory.
    const paths = [...new Set(project.files.flatMap((path) => [path, dirname(path)]))];
    return { errors, waitUntilStale: () => waitForChange(paths, startTime) };
  }
}

/**
 * Resolves once any of `paths` is modified, created or deleted after `startTime`. It polls, because
 * `fs.watch` loses a file that an editor replaces, and gets no events on many mounted volumes.
 */
async function waitForChange(paths: readonly string[], startTime: number): Promise<void> {
  const initialTimes = await Promise.all(paths.map(getChangeTime));
  // A future timestamp comes from another machine's clock, and would trigger endless reloads.
  let hasChanged = initialTimes.some((time) => time >= startTime && time <= Date.now());
  do {
    await setTimeout(POLL_INTERVAL_MS);
    const times = await Promise.all(paths.map(getChangeTime));
    hasChanged ||= times.some((time, index) => time !== initialTimes[index]);
  } while (!hasChanged);
}

/** Returns 0 if `path` does not exist. */
function getChangeTime(path: string): Promise<number> {
  return stat(path).then(
    ({ ctimeMs }) => ctimeMs,
    () => 0,
  );
}

/** Ignores a failure: the machine may have no browser, and `url` has been printed. */
function openBrowser(url: string): void {
  const launcher = process.env.BROWSER || (BROWSER_LAUNCHERS[process.platform] ?? "xdg-open");
  spawn(launcher, [url], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
