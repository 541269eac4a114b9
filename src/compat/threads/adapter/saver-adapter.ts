import { createOwnThreadError } from "../../../persistence/errors.ts";
import { KeyedMutex } from "../../../persistence/log/keyed-mutex.ts";
import { validateThreadId } from "../../../persistence/validate-arguments.ts";
import type { ExecutableGraph } from "../../../runtime/executable-graph.ts";
import type {
  CheckpointProvider,
  OpenOptions,
  ThreadAccess,
} from "../../../runtime/persistence-port.ts";
import { getCurrentInvocation } from "../../../runtime/task/node-api.ts";
import { isThreadHeldBy } from "../../../runtime/task/thread-ownership.ts";
import { isSaver, type Saver } from "./base-saver.ts";
import { SaverThread } from "./saver-thread.ts";
import { SaverWriter } from "./saver-writer.ts";

/** One adapter for each saver, so that all graphs that share a saver share its thread locks. */
const adapters = new WeakMap<object, SaverAdapter>();

/** Returns the adapter for `checkpointer`, or `undefined` if it is not a LangGraph saver. */
export function getSaverAdapter(checkpointer: object): CheckpointProvider | undefined {
  if (!isSaver(checkpointer)) return undefined;
  return adapters.getOrInsertComputed(checkpointer, () => new SaverAdapter(checkpointer));
}

/** Stores Edgewise's threads in a LangGraph saver. */
class SaverAdapter implements CheckpointProvider {
  readonly #saver: Saver;
  readonly #mutex = new KeyedMutex();
  readonly #lockedThreadIds = new Set<string>();

  constructor(saver: Saver) {
    this.#saver = saver;
  }

  thread(threadId: string, graph?: ExecutableGraph): ThreadAccess {
    validateThreadId(threadId);
    const thread = new SaverThread(this.#saver, threadId, graph);
    return {
      read: async (namespace, checkpointId) => {
        const tuple = await thread.getTuple(namespace, checkpointId);
        return tuple && thread.translateTuple(tuple, checkpointId === undefined);
      },
      history: (namespace, query = {}) => thread.readHistory(namespace, query),
      isLocked: async () => this.#lockedThreadIds.has(threadId),
      open: async (options) => new SaverWriter(thread, await this.#acquireLock(threadId, options)),
    };
  }

  /** Locks the thread within this process, and returns the function that releases the lock. */
  async #acquireLock(threadId: string, options: OpenOptions): Promise<() => void> {
    if (isThreadHeldBy(getCurrentInvocation(), this, threadId)) {
      throw createOwnThreadError(threadId);
    }
    options.signal?.throwIfAborted();
    await this.#mutex.acquire(threadId, options);
    this.#lockedThreadIds.add(threadId);
    return () => {
      this.#lockedThreadIds.delete(threadId);
      this.#mutex.release(threadId);
    };
  }
}
