import { EdgewiseError } from "../core/errors/edgewise-error.ts";
import { quote, suggestName } from "../core/errors/format.ts";
import { parseDatabaseAddress } from "../persistence/backends/sql/open-database.ts";
import type { BaseStore } from "../runtime/base-store.ts";
import type { Graph } from "./graphs.ts";
import type { AccessOptions } from "./http/access.ts";
import { DEFAULT_LIMITS, type Limits } from "./limits.ts";
import type { Log } from "./log.ts";

export interface ServerOptions extends AccessOptions {
  /** The graphs to serve, by name. */
  readonly graphs: Readonly<Record<string, Graph>>;
  /** A SQLite file, `":memory:"`, or a `postgres://` URL. It replaces the graphs' own checkpointers. */
  readonly database: string;
  /** Defaults to a graph's own persistent store, or else to a store in `database`. */
  readonly store?: BaseStore | undefined;
  /** The path that the routes are mounted under, such as `"/api"`. */
  readonly basePath?: string | undefined;
  /** The number of concurrent runs in this process. Default 1,000. With 0, only workers run. */
  readonly concurrency?: number | undefined;
  /** How long `close()` waits for steps to end, in milliseconds. Default 25,000. */
  readonly shutdownTimeout?: number | undefined;
  readonly limits?: Partial<Limits> | undefined;
  /** Receives each log entry. By default nothing is logged. */
  readonly log?: Log | undefined;
  /** Serves the inspector at `/`, and sends error stacks to clients. A string is its directory. */
  readonly inspector?: boolean | string | undefined;
}

export interface ListenOptions {
  /** Default 8123. With 0, the operating system picks a free port. */
  readonly port?: number | undefined;
  /** Default 127.0.0.1. A non-loopback host requires `apiKey` or `authenticate`. */
  readonly host?: string | undefined;
}

function createOptionError(message: string): EdgewiseError {
  return new EdgewiseError("INVALID_SERVER_OPTION", message);
}

export function checkOptions({
  database,
  basePath,
  concurrency,
  apiKey,
  allowedOrigins,
}: ServerOptions): void {
  if (typeof database !== "string" || database === "") {
    throw createOptionError(
      'database must be the path of a SQLite file, ":memory:" or a postgres:// URL.',
    );
  }
  if (basePath !== undefined && !/^(\/[\w.~-]+)*$/.test(basePath)) {
    throw createOptionError(
      `basePath must be like "/api", with no trailing slash, not ${quote(basePath)}.`,
    );
  }
  if (concurrency !== undefined) checkInteger("concurrency", concurrency, 0);
  if (concurrency === 0 && parseDatabaseAddress(database, "database").kind !== "postgres") {
    throw createOptionError(
      "concurrency is 0, so runs need separate workers, which require Postgres.",
    );
  }
  // An unset environment variable must not disable auth.
  if (apiKey === "")
    throw createOptionError("The API key is empty. Set a key, or omit the option.");
  for (const origin of allowedOrigins ?? []) {
    if (/^[a-z][\w+.-]*:\/\/[^/*\s]+$/.test(origin)) continue;
    throw createOptionError(
      `An allowed origin is a scheme and a host, such as "https://app.example.com", not ${quote(origin)}.`,
    );
  }
}

export function resolveLimits({ limits = {} }: ServerOptions): Limits {
  for (const [name, value] of Object.entries(limits)) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
      throw createOptionError(
        `There is no limit ${quote(name)}. ${suggestName(name, Object.keys(DEFAULT_LIMITS), "limits")}`,
      );
    }
    checkInteger(`The limit ${name}`, value, 1);
  }
  return { ...DEFAULT_LIMITS, ...limits };
}

function checkInteger(name: string, value: number, minimum: number): void {
  if (Number.isSafeInteger(value) && value >= minimum) return;
  throw createOptionError(`${name} must be an integer of at least ${minimum}.`);
}
