import { quote } from "./format.ts";

/** Where in a graph an error was raised. */
export interface ErrorOrigin {
  readonly node: string;
  readonly step: number;
  /** The enclosing subgraph nodes, outermost first. */
  readonly parents: readonly string[];
}

const origins = new WeakMap<object, ErrorOrigin>();

/** Returns the node and step that threw `error`, if a run rejected with it. */
export function errorOrigin(error: unknown): ErrorOrigin | undefined {
  return origins.get(error as object);
}

/**
 * Associates `origin` with `error` and appends it to `error.stack`, leaving the error otherwise
 * unchanged. When an error propagates through subgraphs, the innermost origin is retained.
 */
export function recordErrorOrigin(error: unknown, origin: ErrorOrigin): void {
  if (typeof error !== "object" || error === null) return;
  const existingOrigin = origins.get(error);
  if (existingOrigin?.parents[origin.parents.length] === origin.node) return;
  origins.set(error, origin);
  const { stack } = error as { stack?: unknown };
  if (existingOrigin !== undefined || typeof stack !== "string") return;
  const nodePath = [...origin.parents, origin.node].map(quote).join(" > ");
  Reflect.set(error, "stack", `${stack}\n    in graph node ${nodePath}, at step ${origin.step}`);
}
