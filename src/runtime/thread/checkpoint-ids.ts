/**
 * Checkpoint ids are version 7 UUIDs: a timestamp, a counter and a random suffix for this process.
 * The timestamp and counter form a process-wide logical clock, so ids sort in creation order even
 * within one millisecond, or when the system clock goes back.
 */
import { createRandomHex } from "../ids.ts";

const MAX_COUNTER = 0xfff;

let clockTime = 0;
let counter = 0;
let prefix = "";
let suffix: string | undefined;

/** Returns an id that sorts after all earlier ids of this process. `now` is in milliseconds. */
export function createCheckpointId(now: number): string {
  if (now > clockTime) setClock(now);
  else if (++counter > MAX_COUNTER) setClock(clockTime + 1);
  suffix ??= createRandomHex("-8xxx-xxxxxxxxxxxx");
  return prefix + toHex(counter, 3) + suffix;
}

/** Makes later ids sort after `id`, which may come from a process whose clock is ahead. */
export function advanceClockPast(id: string): void {
  const isFromThisProcess = suffix !== undefined && id.endsWith(suffix);
  if (isFromThisProcess || id[14] !== "7") return;
  const timestamp = Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16);
  if (timestamp >= clockTime) setClock(timestamp + 1);
}

function setClock(time: number): void {
  const digits = toHex(time, 12);
  clockTime = time;
  counter = 0;
  prefix = `${digits.slice(0, 8)}-${digits.slice(8)}-7`;
}

function toHex(value: number, digitCount: number): string {
  return value.toString(16).padStart(digitCount, "0");
}
