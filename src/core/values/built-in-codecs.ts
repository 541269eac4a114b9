import { BINARY_CODECS, createViewCodec } from "./binary-codecs.ts";
import { ERROR_CODECS } from "./error-codecs.ts";
import { TEMPORAL_CODECS } from "./temporal-codecs.ts";
import type { TypeCodec } from "./type-codec.ts";

const dateCodec: TypeCodec<Date, number> = {
  name: "Date",
  prototype: Date.prototype,
  dropsProperties: true,
  toData: (value) => value.getTime(),
  fromData: (time) => new Date(time),
};

const mapCodec: TypeCodec<Map<unknown, unknown>, [unknown, unknown][]> = {
  name: "Map",
  prototype: Map.prototype,
  dropsProperties: true,
  toData: (value) => [...value],
  fromData: (entries) => new Map(entries),
  copy(value, copyChild) {
    const copy = new Map();
    for (const [key, entry] of value) copy.set(copyChild(key), copyChild(entry));
    return copy;
  },
  equals: (a, b, isEqual) =>
    isEqual([...a.keys()], [...b.keys()]) && isEqual([...a.values()], [...b.values()]),
};

const setCodec: TypeCodec<Set<unknown>, unknown[]> = {
  name: "Set",
  prototype: Set.prototype,
  dropsProperties: true,
  toData: (value) => [...value],
  fromData: (members) => new Set(members),
};

const regExpCodec: TypeCodec<RegExp, [source: string, flags: string, lastIndex: number]> = {
  name: "RegExp",
  prototype: RegExp.prototype,
  dropsProperties: true,
  toData: (value) => [value.source, value.flags, value.lastIndex],
  fromData: ([source, flags, lastIndex]) => Object.assign(new RegExp(source, flags), { lastIndex }),
  // `exec` and `test` assign `lastIndex`.
  allowsMutation: true,
};

const urlCodec: TypeCodec<URL, string> = {
  name: "URL",
  prototype: URL.prototype,
  toData: (value) => value.href,
  fromData: (href) => new URL(href),
};

const searchParamsCodec: TypeCodec<URLSearchParams, string> = {
  name: "URLSearchParams",
  prototype: URLSearchParams.prototype,
  toData: (value) => value.toString(),
  fromData: (query) => new URLSearchParams(query),
};

/** Needed to serialize the errors of HTTP clients, which contain response headers. */
const headersCodec: TypeCodec<Headers, [string, string][]> = {
  name: "Headers",
  // The tag is checked first, because on Node the first access to `Headers` loads all of `fetch`.
  matches: (value) =>
    Reflect.get(value, Symbol.toStringTag) === "Headers" && value instanceof Headers,
  toData: (value) => [...value],
  fromData: (entries) => new Headers(entries),
};

/** The codecs of built-in classes whose names `registerTypeCodec` rejects. */
export const RESERVED_CODECS: readonly TypeCodec[] = [
  dateCodec,
  mapCodec,
  setCodec,
  regExpCodec,
  urlCodec,
  searchParamsCodec,
  headersCodec,
  ...BINARY_CODECS,
  ...ERROR_CODECS,
];

/** The codecs of recent built-in classes. An application may register a polyfill under these names. */
export const REPLACEABLE_CODECS: readonly TypeCodec[] = [
  createViewCodec(Float16Array),
  ...TEMPORAL_CODECS,
];
