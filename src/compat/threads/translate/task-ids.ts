/** Recomputes LangGraph's task ids. Such a hash is the only link from a pending write to its task. */
import { v5 as uuidV5 } from "@langchain/core/utils/uuid";
import { appendNamespaceLevel } from "../../../core/address.ts";
import type { Tuple } from "../tuple.ts";

const PULL = "__pregel_pull";
const PUSH = "__pregel_push";

/** The task id under which LangGraph stores the writes of an input Command. */
export const NULL_TASK_ID = "00000000-0000-0000-0000-000000000000";

/** LangGraph's identifiers for a task or a `task()` call. */
export interface TaskAddress {
  readonly id: string;
  /** The namespace of the first graph that the task invokes. */
  readonly namespace: string;
  /** An input to the id hash of each `task()` call that the task makes. */
  readonly path: readonly unknown[];
}

export function getNodeAddress(tuple: Tuple, node: string, triggerChannel: string): TaskAddress {
  return computeAddress(tuple, tuple.namespace, node, [PULL, [triggerChannel]], [PULL, node]);
}

export function getSendAddress(tuple: Tuple, node: string, sendIndex: number): TaskAddress {
  return computeAddress(
    tuple,
    tuple.namespace,
    node,
    [PUSH, String(sendIndex)],
    [PUSH, sendIndex, false],
  );
}

/** `callIndex` counts all the calls of `caller`, regardless of their names. */
export function getCallAddress(
  tuple: Tuple,
  caller: TaskAddress,
  name: string,
  callIndex: number,
): TaskAddress {
  const hashInputs = [PUSH, caller.path, callIndex];
  return computeAddress(tuple, caller.namespace, name, hashInputs, [...hashInputs, true]);
}

function computeAddress(
  { checkpoint, metadata }: Tuple,
  parentNamespace: string,
  name: string,
  hashInputs: readonly unknown[],
  path: readonly unknown[],
): TaskAddress {
  const qualifiedName = appendNamespaceLevel(parentNamespace, name);
  const hexPairs = checkpoint.id.match(/[0-9a-f]{2}/g) ?? [];
  const salt = Uint8Array.fromHex(hexPairs.join(""));
  const id = uuidV5(
    JSON.stringify([qualifiedName, String(metadata.step + 1), name, ...hashInputs]),
    salt,
  );
  return { id, namespace: appendNamespaceLevel(parentNamespace, name, id), path };
}
