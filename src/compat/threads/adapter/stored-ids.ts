/**
 * A saver treats the highest checkpoint id as the newest. Edgewise's ids are version 7 UUIDs and
 * LangGraph's are version 6, which has a different epoch. So that the two sort together, an Edgewise
 * id is stored as the version 6 UUID with the same timestamp.
 */
import { advanceClockPast } from "../../../runtime/thread/checkpoint-ids.ts";

/** The Unix epoch as a version 6 timestamp, which counts 100 ns ticks since 1582. */
const UNIX_EPOCH_TICKS = 122_192_928_000_000_000n;
const TICKS_PER_MS = 10_000n;
/** Sorts an Edgewise id after LangGraph's ids of the same millisecond. */
const OFFSET_TICKS = 5000n;

const UUID_V6 = /^([\da-f]{8})-([\da-f]{4})-6([\da-f]{3})-/;
const UUID_V7 = /^([\da-f]{8})-([\da-f]{4})-7([\da-f]{3})(-.*)$/;

/** Converts a version 7 UUID to version 6, and returns any other `checkpointId` unchanged. */
export function toStoredId(checkpointId: string): string {
  const [, timeHigh, timeLow, counter, suffix] = UUID_V7.exec(checkpointId) ?? [];
  if (suffix === undefined) return checkpointId;
  const ticks = BigInt(`0x${timeHigh}${timeLow}`) * TICKS_PER_MS + UNIX_EPOCH_TICKS;
  const hex = (ticks + OFFSET_TICKS + BigInt(`0x${counter}`)).toString(16);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-6${hex.slice(12)}${suffix}`;
}

/** Makes new ids sort after `storedId`, even if its timestamp is ahead of the local clock. */
export function advanceClockPastStoredId(storedId: string): void {
  const [, timeHigh, timeMiddle, timeLow] = UUID_V6.exec(storedId) ?? [];
  if (timeLow === undefined) return;
  const timeMs = (BigInt(`0x${timeHigh}${timeMiddle}${timeLow}`) - UNIX_EPOCH_TICKS) / TICKS_PER_MS;
  const hex = timeMs.toString(16).padStart(12, "0");
  if (timeMs >= Date.now()) advanceClockPast(`${hex.slice(0, 8)}-${hex.slice(8)}-7`);
}
