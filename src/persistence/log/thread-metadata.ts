import type { StateValues } from "../../core/schema/field.ts";
import { isEquivalent } from "../equivalence.ts";
import { MAX_POSITION, type ThreadBackend } from "./backend.ts";
import { decodeLog } from "./log-reader.ts";

const MAX_PAGE_SIZE = 512;

/**
 * Whether each key of `filter` equals its value in the `metadata` of the thread's most recent call
 * that set that key. Reads the root log backwards, and rebuilds no state.
 */
export async function hasMetadata(
  backend: ThreadBackend,
  threadId: string,
  filter: StateValues,
): Promise<boolean> {
  const log = { threadId, namespace: "" };
  const pendingKeys = new Set(Object.keys(filter));
  let maxPosition = MAX_POSITION;
  for (let count = 8; maxPosition >= 0; count = Math.min(count * 4, MAX_PAGE_SIZE)) {
    const rows = await backend.rows(log, maxPosition, count);
    maxPosition = (rows[0]?.position ?? 0) - 1;
    for (const { changes } of rows.toReversed()) {
      if (changes === null) continue;
      const { origin } = decodeLog(log, () => backend.format.readDelta(changes));
      for (const [key, value] of Object.entries(origin?.metadata ?? {})) {
        const isLatestValue = value !== undefined && pendingKeys.delete(key);
        if (isLatestValue && !isEquivalent(value, filter[key])) return false;
      }
      if (pendingKeys.size === 0) return true;
    }
  }
  return false;
}
