/**
 * Sloppy-mode code ignores an assignment to a frozen object instead of throwing, so a graph that has
 * such code must give it copies of the state.
 */

/** Whether `value` is a sloppy-mode `function`. An arrow or async function does not reveal its mode. */
export function isSloppyFunction(value: unknown): boolean {
  try {
    // Reading `caller` throws for a strict function.
    return typeof value === "function" && "prototype" in value && value.caller !== undefined;
  } catch {
    return false;
  }
}

/** Whether the code that called `callee` is in sloppy mode, by V8's stack trace API. */
export function hasSloppyCaller(callee: object): boolean {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const trace: { stack?: unknown } = {};
  // A call site exposes its function only in sloppy mode. `Reflect.set` tolerates a frozen `Error`.
  const readsFunction = (_: Error, [site]: { getFunction(): unknown }[]): boolean =>
    Boolean(site?.getFunction());
  Reflect.set(Error, "prepareStackTrace", readsFunction);
  Reflect.set(Error, "stackTraceLimit", 1);
  Error.captureStackTrace?.(trace, callee as () => void);
  const isSloppy = trace.stack === true;
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  return isSloppy;
}
