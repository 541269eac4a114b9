/** Parses the internal channels with which LangGraph schedules nodes. */
import { START } from "../../../core/plan/reserved-names.ts";
import type { ExecutionState } from "../../../core/step/execution-state.ts";
import { EDGEWISE_CHANNEL } from "../tuple.ts";

export const SENDS_CHANNEL = "__pregel_tasks";

const BRANCH_PREFIX = "branch:to:";
const JOIN_CHANNEL = /^join:([^:]+):([^:]+)$/;

/** A channel that schedules `node`. */
export interface Trigger {
  readonly node: string;
  /** The sources of a list join, separated by "+". A node name may itself contain a "+". */
  readonly joinSources?: string;
}

/** Returns `undefined` if `channel` is not a trigger. */
export function parseTrigger(channel: string): Trigger | undefined {
  if (channel.startsWith(BRANCH_PREFIX)) return { node: channel.slice(BRANCH_PREFIX.length) };
  const [, joinSources, node] = JOIN_CHANNEL.exec(channel) ?? [];
  return joinSources && node ? { node, joinSources } : undefined;
}

/** The node is ready to run, is reached but deferred, or has a partly satisfied list join. */
type TriggerState = "ready" | "deferred" | ExecutionState["joinProgress"][number];

/** Returns `undefined` if nothing has reached the trigger. */
export function getTriggerState(
  { node, joinSources }: Trigger,
  channelValue: unknown,
): TriggerState | undefined {
  if (channelValue === undefined) return undefined;
  // The channel of a deferred node contains `[value, isReleased]`.
  const isDeferred = Array.isArray(channelValue) && typeof channelValue[1] === "boolean";
  const [value, isReleased] = isDeferred ? channelValue : [channelValue, true];
  const arrivedSources = value as string[];
  const pendingSources = joinSources ? getPendingSources(joinSources, arrivedSources) : [];
  if (pendingSources.length === 0) return isReleased ? "ready" : "deferred";
  if (arrivedSources.length === 0) return undefined;
  const sources = [...arrivedSources, ...pendingSources].sort();
  return { target: node, sources, arrived: arrivedSources };
}

/**
 * A pending name that contains "+" is returned as several fragments. The run that resumes the thread
 * replaces the sources with those of the graph's join.
 */
function getPendingSources(joinSources: string, arrivedSources: readonly string[]): string[] {
  const fragments = joinSources.split("+");
  for (const fragment of arrivedSources.flatMap((name) => name.split("+"))) {
    fragments.splice(fragments.indexOf(fragment), 1);
  }
  return [...new Set(fragments)].filter((fragment) => !arrivedSources.includes(fragment));
}

export function isStateKey(channel: string): boolean {
  return (
    channel !== SENDS_CHANNEL &&
    channel !== START &&
    channel !== EDGEWISE_CHANNEL &&
    !parseTrigger(channel)
  );
}
