/**
 * Writes that a node makes while it runs. They apply before the update that it returns, and are
 * discarded if it fails.
 */
import {
  type BaseMessage,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
} from "@langchain/core/messages";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { Command } from "../core/plan/command.ts";
import type { Field } from "../core/schema/field.ts";
import { cloneMutable, toImmutable } from "../core/values/immutable.ts";
import { markStreamed } from "../integrations/agent/message-stream.ts";
import { MESSAGE_END } from "../protocol/events/message-events.ts";
import type { InvocationView } from "../runtime/hooks.ts";
import type { RunConfig } from "../runtime/run-config.ts";
import { requireInvocation } from "../runtime/task/node-api.ts";

type DirectWrite = [key: string, value: unknown];

/**
 * The undocumented members of `config.configurable` that `langchain` and `deepagents` use. They
 * read their task from the async context, so every node of every graph shares this object.
 */
export const PREGEL_CONFIGURABLE = {
  /** Returns the value of one key, or an object with those of `keys` that have a value. */
  __pregel_read(keys: string | readonly string[]): unknown {
    const invocation = requireInvocation("A read of the state");
    if (typeof keys === "string") return readCurrentValue(invocation, keys);
    const entries = keys.map((key) => [key, readCurrentValue(invocation, key)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  },

  __pregel_send(writes: DirectWrite[]): void {
    addDirectWrites(requireInvocation("A write to the state"), writes);
  },

  __pregel_scratchpad: Object.defineProperty({}, "currentTaskInput", {
    set(input: unknown) {
      requireInvocation("A change of the task's input").input = input;
    },
  }),
};

/**
 * Emits `message` on the `messages` stream immediately, and writes it to the state when the node
 * returns. `stateKey` defaults to `"messages"`; with `null`, the message is only streamed.
 */
export function pushMessage(
  message: BaseMessageLike,
  options?: RunConfig & { stateKey?: string | null | undefined },
): BaseMessage {
  const invocation = requireInvocation("pushMessage()", options);
  const instance = coerceMessageLikeToMessage(message);
  if (!instance.id) {
    throw new GraphValueError(
      "INVALID_MESSAGE",
      "pushMessage() needs a message with an id, so that a client can match it to the saved one.",
      { node: invocation.task.node },
    );
  }
  markStreamed(invocation, instance.id);
  invocation.emit("messages", [instance, invocation.config.metadata]);
  invocation.emit(MESSAGE_END, instance);
  const { stateKey = "messages" } = options ?? {};
  if (stateKey !== null) addDirectWrites(invocation, [[stateKey, instance]]);
  return instance;
}

/** Returns the invocation of the node itself, also from within a `task()` call. */
function getNodeInvocation(invocation: InvocationView): InvocationView {
  return invocation.parent ? getNodeInvocation(invocation.parent) : invocation;
}

function addDirectWrites(invocation: InvocationView, writes: DirectWrite[]): void {
  const nodeInvocation = getNodeInvocation(invocation);
  nodeInvocation.updates ??= [];
  nodeInvocation.updates.push(new Command({ update: toImmutable(writes) }));
}

/** Returns a copy of `key`'s value at the start of the step, with the node's direct writes applied. */
function readCurrentValue(invocation: InvocationView, key: string): unknown {
  const { state, graph } = invocation.task.run;
  const reducer = graph.definition.state.get(key)?.reducer as Field["reducer"];
  const commands = (getNodeInvocation(invocation).updates ?? []) as { update: DirectWrite[] }[];
  let value = cloneMutable(state.values[key]);
  for (const [writeKey, write] of commands.flatMap(({ update }) => update)) {
    if (writeKey !== key) continue;
    const copy = cloneMutable(write);
    value = reducer && value !== undefined ? reducer(value as never, copy as never) : copy;
  }
  return value;
}
