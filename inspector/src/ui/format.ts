import { splitNodePath } from "../../../src/core/address.ts";

export const formatCount = (count: number): string => count.toLocaleString("en");

export function formatQuantity(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1) return "<1 ms";
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${(milliseconds / 60_000).toFixed(1)} min`;
}

/** Returns the time if `isoTimestamp` is today, and otherwise the date. */
export function formatTimestamp(isoTimestamp: string): string {
  const date = new Date(isoTimestamp);
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString([], { timeStyle: "short" })
    : date.toLocaleDateString([], { month: "short", day: "numeric" });
}

/** Abbreviates a UUID to its first group, and returns any other id unchanged. */
export function formatThreadId(threadId: string): string {
  return threadId.replace(/^([0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/, "$1");
}

/** Returns a reserved name as its constant, such as `START` for `__start__`. */
export function formatNodeName(name: string): string {
  return name.replace(/^__(start|end|parent)__$/, (_, word: string) => word.toUpperCase());
}

/** Returns `lookUp:orders` as `lookUp › orders`. */
export function formatNodePath(nodePath: string): string {
  return splitNodePath(nodePath).map(formatNodeName).join(" › ");
}
