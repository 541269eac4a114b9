import { isObject, type PlainObject } from "../../core/values/plain-object.ts";

/** Matches a property name, `[index]` or `{path,path}`. */
const PATH_SEGMENT = /\[[^\]]*\]|\{[^}]*\}|[^.[{]+/g;

/**
 * Returns the texts to embed for the field `path` of `value`. A path is `$` for the whole value, or
 * has a form such as `a.b`, `a[0]`, `a[-1]`, `a[*].b`, `a.*` or `{a,b.c}`.
 */
export function extractTexts(value: PlainObject, path: string): string[] {
  return selectValues(value, path).flatMap((match) => {
    if (match === undefined || match === null) return [];
    return isObject(match) ? JSON.stringify(match, stringifyBigInt, 2) : String(match);
  });
}

function selectValues(value: unknown, path: string): unknown[] {
  let matches = [value];
  if (path === "$") return matches;
  for (const segment of path.match(PATH_SEGMENT) ?? []) {
    matches = matches.filter(isObject).flatMap((match) => selectChildren(match, segment));
  }
  return matches;
}

function selectChildren(parent: object, segment: string): unknown[] {
  const segmentBody = segment.slice(1, -1);
  if (segment === "*" || segment === "[*]") return Object.values(parent);
  if (segment[0] === "{") {
    return segmentBody.split(",").flatMap((path) => selectValues(parent, path.trim()));
  }
  if (segment[0] === "[") return Array.isArray(parent) ? [parent.at(Number(segmentBody))] : [];
  return Object.hasOwn(parent, segment) ? [(parent as PlainObject)[segment]] : [];
}

function stringifyBigInt(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? String(value) : value;
}
