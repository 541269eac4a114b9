/** Reads the format of LangGraph's default serializer: JSON, with `lc` tags for other types. */
import { quote } from "../../core/errors/format.ts";
import { toImmutable } from "../../core/values/immutable.ts";
import { isObject } from "../../core/values/plain-object.ts";
import { createMigrationError } from "./errors.ts";

export type SerializedData = Uint8Array | string;

/** `lc` is 1 for an instance of a LangChain class, and 2 for a built-in type. */
interface TaggedValue {
  readonly lc?: unknown;
  readonly type?: unknown;
  readonly id?: unknown;
  readonly args?: unknown;
  readonly kwargs?: unknown;
  readonly value?: unknown;
}

const BUILT_IN_CLASSES = new Map<string, new (...args: never[]) => object>(
  Object.entries({ Map, Set, RegExp, Error, Uint8Array }),
);

const textDecoder = new TextDecoder();

/** Deserializes stored values. An instance that occurs in several of them is built once and shared. */
export class Deserializer {
  readonly #instancesByJson = new Map<string, unknown>();

  async deserialize(type: string, data: SerializedData): Promise<unknown> {
    if (type === "bytes") return new Uint8Array(data as Uint8Array);
    if (type !== "json") {
      throw createMigrationError(
        `The thread has values of type ${quote(type)}, from LangGraph for Python or a custom ` +
          "serializer. Only the default serializer of LangGraph.js is supported.",
      );
    }
    const text = typeof data === "string" ? data : textDecoder.decode(data);
    const root = parseJson(text);
    if (!text.includes('"lc":')) return root;
    const jsonByTag = new Map<object, string>();
    collectInstanceTags(root, jsonByTag);
    for (const [tag, json] of jsonByTag) {
      if (this.#instancesByJson.has(json)) continue;
      this.#instancesByJson.set(json, await loadInstance(tag));
    }
    return reviveTags(root, (tag) => this.#instancesByJson.get(jsonByTag.get(tag) as string));
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The SyntaxError is not attached as the cause, because it quotes the state.
    throw createMigrationError(
      "The thread has a value that is not JSON: the data is corrupt or encrypted.",
    );
  }
}

function isInstanceTag({ lc, type, id }: TaggedValue): boolean {
  return lc === 1 && type === "constructor" && Array.isArray(id);
}

function collectInstanceTags(value: unknown, jsonByTag: Map<object, string>): void {
  if (!isObject(value)) return;
  if (isInstanceTag(value)) jsonByTag.set(value, JSON.stringify(value));
  else for (const child of Object.values(value)) collectInstanceTags(child, jsonByTag);
}

async function loadInstance(tag: TaggedValue): Promise<unknown> {
  const { load } = await import("@langchain/core/load");
  // load() builds nested instances, but does not recognize the tags of built-in types.
  const kwargs = reviveTags(tag.kwargs, (nestedTag) => nestedTag);
  try {
    return toImmutable(await load(JSON.stringify({ ...tag, kwargs })));
  } catch {
    const className = quote(String((tag.id as unknown[]).at(-1)));
    throw createMigrationError(
      `The thread contains an instance of ${className}, which @langchain/core cannot deserialize.`,
    );
  }
}

/** Replaces the tags in `json`, which it mutates. `getInstance` resolves the instance tags. */
function reviveTags(json: unknown, getInstance: (tag: object) => unknown): unknown {
  if (!isObject(json)) return json;
  if (isInstanceTag(json)) return getInstance(json);
  const properties = json as Record<string, unknown>;
  for (const key of Object.keys(properties)) {
    if (isObject(properties[key])) properties[key] = reviveTags(properties[key], getInstance);
  }
  const { lc, type, id, args, value }: TaggedValue = properties;
  if (lc !== 2) return json;
  if (type === "undefined") return undefined;
  if (type === "delta_snapshot") return { lg_name: "DeltaSnapshot", value };
  const BuiltInClass = type === "constructor" && BUILT_IN_CLASSES.get(String(id));
  return BuiltInClass && Array.isArray(args) ? new BuiltInClass(...(args as never[])) : json;
}
