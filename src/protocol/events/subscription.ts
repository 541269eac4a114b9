import { stripTaskIds } from "../../core/address.ts";

/** The filter that a client of the thread protocol applies to a thread's events. */
export interface Subscription {
  readonly channels: readonly string[];
  /** Namespace prefixes. A segment without a task id matches every task of that node. */
  readonly namespaces?: readonly (readonly string[])[] | undefined;
  /** The maximum number of segments after a prefix. */
  readonly depth?: number | undefined;
}

/** `getCustomName` is called only if the result depends on the name of a custom event. */
export function matchesChannel(
  { channels }: Subscription,
  method: string,
  getCustomName: () => unknown,
): boolean {
  if (channels.includes(method.startsWith("input.") ? "input" : method)) return true;
  const dependsOnName =
    method === "custom" && channels.some((channel) => channel.startsWith("custom:"));
  return dependsOnName && channels.includes(`custom:${getCustomName()}`);
}

export function matchesNamespace(
  { namespaces, depth = Number.POSITIVE_INFINITY }: Subscription,
  namespace: readonly string[],
): boolean {
  if (!namespaces?.length) return true;
  return namespaces.some(
    (prefix) =>
      namespace.length - prefix.length <= depth &&
      prefix.every((expected, index) => {
        const segment = namespace[index];
        return (
          segment !== undefined && (expected === segment || expected === stripTaskIds(segment))
        );
      }),
  );
}
