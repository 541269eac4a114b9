import type { DiagramEdge, DiagramNode } from "./description.ts";

/** Escapes control characters, and leading, trailing or repeated spaces, as `\uXXXX`. */
export function escapeInvisibleCharacters(name: string): string {
  return name.replace(
    /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069\u200b\ufeff\ufffe\uffff]|(?<=^| ) | $/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Returns the display name of a node. */
export function getNodeTitle({ kind, name }: DiagramNode): string {
  return kind === "start" || kind === "end" || kind === "parent" ? kind.toUpperCase() : name;
}

/** Returns the annotations that are drawn below a node's name. */
export function getNodeNotes({ kind, defer, pauses = [] }: DiagramNode): string[] {
  return [
    ...(kind === "missing" ? ["no such node"] : []),
    ...(defer ? ["deferred"] : []),
    ...pauses.map((pause) => (pause === "inside" ? "may interrupt" : `pauses ${pause}`)),
  ];
}

/** Returns an edge's label, followed by "Send" for a fan-out and by `traversalCount` above 1. */
export function getEdgeCaption(
  { data }: DiagramEdge,
  isSend: boolean,
  traversalCount: number,
): string {
  const parts = [
    data === "" ? '""' : data,
    isSend && "Send",
    traversalCount > 1 && `×${traversalCount}`,
  ];
  return parts.filter(Boolean).join(" ");
}
