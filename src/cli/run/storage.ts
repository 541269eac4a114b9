import { randomBytes } from "node:crypto";
import { InMemoryStore } from "../../persistence/backends/memory/in-memory-store.ts";
import { type Checkpointer, MemorySaver } from "../../persistence/checkpointer.ts";
import type { BaseStore } from "../../runtime/base-store.ts";
import type { ThreadAccess, ThreadWriter } from "../../runtime/persistence-port.ts";
import { withDatabase } from "../database.ts";

/** The thread, checkpointer and store of one `edgewise run`. */
export interface RunStorage {
  readonly threadId: string;
  readonly checkpointer: Checkpointer;
  readonly store: BaseStore;
  /** The same object as `checkpointer`, if the run has no `--thread`. */
  readonly transientSaver?: TransientSaver;
}

/** Runs `action` on the database if there is a `thread`, and otherwise in memory. */
export function withRunStorage<Result>(
  { thread, db, resume }: { thread?: string; db?: string; resume?: string | true },
  action: (storage: RunStorage) => Promise<Result>,
): Promise<Result> {
  if (thread) {
    return withDatabase(db, { create: resume === undefined }, (checkpointer, store) =>
      action({ threadId: thread, checkpointer, store }),
    );
  }
  const saver = new TransientSaver();
  const store = new InMemoryStore();
  return action({ threadId: saver.threadId, checkpointer: saver, store, transientSaver: saver });
}

/**
 * Keeps the checkpoints of a run without `--thread` in memory, in case it has to be suspended. The
 * user did not request persistence, so an unserializable value stops the saving but not the run.
 */
class TransientSaver extends MemorySaver {
  readonly threadId = `run-${randomBytes(4).toString("hex")}`;
  /** The error that stopped the saving, if any. */
  serializationError: unknown;
  readonly #namespaces = new Set<string>();

  override thread(threadId: string): ThreadAccess {
    const access = super.thread(threadId);
    return { ...access, open: async (options) => this.#wrapWriter(await access.open(options)) };
  }

  /** Copies the thread, with its history and its subgraphs' checkpoints, to `destination`. */
  async copyTo(destination: Checkpointer): Promise<void> {
    const writer = await destination.thread(this.threadId).open({ busyTimeout: 0 });
    for (const namespace of this.#namespaces) {
      const history = await Array.fromAsync(this.thread(this.threadId).history(namespace));
      const checkpointsById = new Map(history.map(({ checkpoint }) => [checkpoint.id, checkpoint]));
      for (const { checkpoint, records } of history.reverse()) {
        writer.put(checkpoint, checkpointsById.get(checkpoint.parentId ?? ""));
        for (const record of records.values()) writer.record(checkpoint, record);
      }
    }
    await writer.close((await this.getThread(this.threadId))?.status);
  }

  #wrapWriter(writer: ThreadWriter): ThreadWriter {
    return {
      version: writer.version,
      read: (namespace, checkpointId) => writer.read(namespace, checkpointId),
      put: (checkpoint, parent) => {
        this.#namespaces.add(checkpoint.namespace);
        if (!this.serializationError) writer.put(checkpoint, parent);
      },
      record: (checkpoint, record) => {
        if (!this.serializationError) writer.record(checkpoint, record);
      },
      disablePersistence: (cause) => {
        this.serializationError ??= cause;
      },
      flush: () => writer.flush(),
      rollback: (version) => writer.rollback(version),
      close: (status) => writer.close(status),
    };
  }
}
