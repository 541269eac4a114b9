import { formatPath, quote } from "../errors/format.ts";
import { InvalidUpdateError } from "../errors/graph-errors.ts";
import { findCodecForValue } from "./codec-registry.ts";
import { hasUnserializable } from "./immutable.ts";
import { isObject, isPlainArray, isPlainObject } from "./plain-object.ts";

interface UnstorableValue {
  readonly path: PropertyKey[];
  readonly description: string;
  readonly fix: string;
}

const ALTERNATIVES = "pass it in the call's context, or keep it in an UntrackedValue key";

/** Throws if the immutable `value` cannot be stored losslessly. `path` locates it in the error. */
export function assertStorable(value: unknown, path: readonly PropertyKey[], node?: string): void {
  if (!hasUnserializable(value)) return;
  const unstorable = findUnstorable(value);
  if (unstorable === undefined) return;
  const location = formatPath([...path, ...unstorable.path]) || "The value";
  const nodeClause = node === undefined ? "" : `, from node ${quote(node)},`;
  throw new InvalidUpdateError(
    "UNSTORABLE_VALUE",
    `${location}${nodeClause} is ${unstorable.description}, which cannot be saved. ${unstorable.fix}`,
    { node, key: typeof path[0] === "string" ? path[0] : undefined },
  );
}

function findUnstorable(value: unknown): UnstorableValue | undefined {
  if (!hasUnserializable(value)) return undefined;
  if (!isObject(value)) {
    return {
      path: [],
      description: `a ${typeof value}`,
      fix: `Store data instead, ${ALTERNATIVES}.`,
    };
  }
  if (isPlainArray(value)) return findInEntries(value.entries());
  if (isPlainObject(value)) return findSymbolKey(value) ?? findInEntries(Object.entries(value));
  const codec = findCodecForValue(value);
  if (codec === undefined) return describeUnregistered(value);
  const unstorable = findUnstorable(codec.toData(value));
  if (unstorable === undefined) return undefined;
  // Users recognize a path through the instance's own properties, not through the codec's data.
  const properties = Object.entries(value).filter(([key]) => unstorable.path.includes(key));
  return findInEntries(properties) ?? unstorable;
}

function findInEntries(entries: Iterable<[PropertyKey, unknown]>): UnstorableValue | undefined {
  for (const [key, child] of entries) {
    const unstorable = findUnstorable(child);
    if (unstorable) return { ...unstorable, path: [key, ...unstorable.path] };
  }
  return undefined;
}

function findSymbolKey(value: object): UnstorableValue | undefined {
  const [symbol] = Object.getOwnPropertySymbols(value);
  return (
    symbol && { path: [symbol], description: "under a symbol key", fix: "Use a string as the key." }
  );
}

function describeUnregistered(instance: object): UnstorableValue {
  const name: unknown = Object.getPrototypeOf(instance)?.constructor?.name;
  const className = typeof name === "string" && name !== "" ? quote(name) : "an unnamed class";
  const fix =
    instance instanceof Promise
      ? "Await it, and store its result."
      : `Register the class with registerClass(), store plain data, ${ALTERNATIVES}.`;
  return { path: [], description: `an instance of ${className}`, fix };
}
