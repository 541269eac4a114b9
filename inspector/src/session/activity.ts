import { useEffect, useState } from "react";
import { joinNodePath, namespaceToNodePath } from "../../../src/core/address.ts";
import type { PlainObject } from "../../../src/core/values/plain-object.ts";
import type { WireError } from "../../../src/protocol/wire-types.ts";
import { subscribeToThread, type ThreadEvent } from "../api/thread-events.ts";
import { applyChunk, type StreamedMessage } from "./streamed-message.ts";

/**
 * The progress of a thread's latest run that its history does not contain yet. Steps are never
 * built from events, which only trigger a reload of the history, so the two cannot disagree.
 */
export interface Activity {
  /** Incremented whenever the history may have changed. */
  revision: number;
  /** The node path of each running task, by task id. */
  runningTasks: Map<unknown, string>;
  /** The name of each running tool, by tool call id. */
  runningTools: Map<unknown, string>;
  messages: Map<string, StreamedMessage>;
  /** The most recent values that nodes passed to `writer`. */
  customEvents: unknown[];
  /** The latest checkpoint of the root graph. */
  checkpointId?: string;
  /** Why a resume value was rejected. The thread is unchanged, so only an event reports it. */
  resumeError?: WireError;
}

const NO_ACTIVITY: Readonly<Activity> = {
  revision: 0,
  runningTasks: new Map(),
  runningTools: new Map(),
  messages: new Map(),
  customEvents: [],
};

const MAX_CUSTOM_EVENTS = 200;
/** Events are rendered in batches, so that the render rate is independent of the event rate. */
const BATCH_INTERVAL_MS = 40;

/** Subscribes to the runs of a thread, including those that other clients start. */
export function useActivity(threadId: string | undefined): Readonly<Activity> {
  const [state, setState] = useState({ threadId, activity: NO_ACTIVITY });
  useEffect(() => {
    if (threadId === undefined) return;
    const subscription = new AbortController();
    const pendingEvents: ThreadEvent[][] = [];
    let activity = NO_ACTIVITY;
    const flushEvents = (): void => {
      activity = reduceEvents(activity, pendingEvents.splice(0).flat());
      if (!subscription.signal.aborted) setState({ threadId, activity });
    };
    subscribeToThread(threadId, subscription.signal, (events) => {
      if (events.length === 0) return;
      if (pendingEvents.length === 0) setTimeout(flushEvents, BATCH_INTERVAL_MS);
      pendingEvents.push(events);
    });
    return () => {
      subscription.abort();
      setState({ threadId, activity: NO_ACTIVITY });
    };
  }, [threadId]);
  return state.threadId === threadId ? state.activity : NO_ACTIVITY;
}

function reduceEvents(previous: Readonly<Activity>, events: readonly ThreadEvent[]): Activity {
  let activity = cloneActivity(previous);
  for (const event of events) {
    // `metadata` marks both the start and the end of a run. Only the start discards the output.
    const isRunStart =
      event.name === "metadata" && (event.data as PlainObject).status !== "run_done";
    if (isRunStart) activity = cloneActivity({ ...NO_ACTIVITY, revision: activity.revision });
    applyEvent(activity, event);
  }
  return activity;
}

function cloneActivity(activity: Readonly<Activity>): Activity {
  return {
    ...activity,
    runningTasks: new Map(activity.runningTasks),
    runningTools: new Map(activity.runningTools),
    messages: new Map(activity.messages),
    customEvents: activity.customEvents.slice(-MAX_CUSTOM_EVENTS),
  };
}

function applyEvent(activity: Activity, { name, namespace, data }: ThreadEvent): void {
  const { runningTasks, runningTools, messages, checkpointId } = activity;
  const fields = data as PlainObject;
  switch (name) {
    case "metadata":
      runningTasks.clear();
      runningTools.clear();
      activity.revision++;
      break;
    case "steps":
      if (namespace === "") activity.checkpointId = fields.checkpoint_id as string;
      activity.revision++;
      break;
    case "progress": {
      const nodePath = joinNodePath(namespaceToNodePath(namespace), `${fields.name}`);
      if (fields.running) runningTasks.set(fields.id, nodePath);
      else runningTasks.delete(fields.id);
      activity.revision++;
      break;
    }
    case "tools":
      if (fields.event === "on_tool_start") runningTools.set(fields.toolCallId, `${fields.name}`);
      else if (fields.event !== "on_tool_event") runningTools.delete(fields.toolCallId);
      break;
    case "messages": {
      const [chunk, metadata] = data as [PlainObject, { langgraph_node?: string }];
      const entry = applyChunk(messages, chunk);
      if (entry)
        messages.set(entry[0], { ...entry[1], node: metadata.langgraph_node, checkpointId });
      break;
    }
    case "custom":
      activity.customEvents.push(data);
      break;
    case "error":
      if (fields.pending_ids) activity.resumeError = { message: `${fields.message}` };
  }
}
