import type { ForkRange, SavedCheckpoint, ThreadStatus } from "../checkpoint.ts";
import type { ThreadWriter } from "../persistence-port.ts";
import type { Durability } from "../run-options.ts";
import { advanceClockPast } from "./checkpoint-ids.ts";
import type { ResumeValuesById } from "./resume-values.ts";
import { readCheckpoint, type ThreadAddress } from "./thread-address.ts";

/** One call's lease on a thread, which its subgraphs share. It decides when to commit. */
export class ThreadSession {
  readonly address: ThreadAddress;
  readonly writer: ThreadWriter;
  readonly durability: Durability;
  /** The resume values of the call's Command. */
  resumeValues: ResumeValuesById | undefined;
  /** Set when a resume value fails its `responseSchema`. The call then rejects with it. */
  resumeError: Error | undefined;
  /**
   * The checkpoint that the call names in each namespace. `readStart` removes the entry it uses.
   */
  forkCheckpointIds = new Map<string, string>();
  /** The most recent fork on the root graph's branch, which may be this call's. */
  lastFork: ForkRange | undefined;
  isClosed = false;
  readonly #onCommitError: (error: unknown) => never;
  #previousCommit: Promise<void> | undefined;

  /** `onFailure` must stop the whole call, so that no `catch` or retry can hide a failed commit. */
  constructor(
    address: ThreadAddress,
    writer: ThreadWriter,
    durability: Durability,
    onFailure: (error: unknown) => void,
  ) {
    this.address = address;
    this.writer = writer;
    this.durability = durability;
    this.#onCommitError = (error) => {
      onFailure(error);
      throw error;
    };
  }

  /** Reads the checkpoint from which `namespace` continues: the one named, or else the latest. */
  async readStart(
    namespace: string,
  ): Promise<{ saved: SavedCheckpoint | undefined; isHistorical: boolean }> {
    const checkpointId = this.forkCheckpointIds.get(namespace);
    const head = await this.writer.read(namespace);
    this.forkCheckpointIds.delete(namespace);
    if (head) advanceClockPast(head.checkpoint.id);
    const isHistorical = checkpointId !== undefined && checkpointId !== head?.checkpoint.id;
    const saved = isHistorical ? await readCheckpoint(this.writer, namespace, checkpointId) : head;
    return { saved, isHistorical };
  }

  /**
   * Commits the staged writes, and returns the promise to await before more work starts: this commit
   * with "sync" durability or `isBarrier`, and the previous one with "async". With "exit" it does
   * nothing.
   */
  commit(isBarrier = false): Promise<void> | undefined {
    if (this.isClosed || this.durability === "exit") return undefined;
    let commit: Promise<void> | undefined;
    try {
      commit = this.writer.flush()?.catch(this.#onCommitError);
    } catch (error) {
      this.#onCommitError(error);
    }
    if (this.durability === "sync" || isBarrier) return commit;
    const previousCommit = this.#previousCommit;
    this.#previousCommit = commit;
    commit?.catch(() => {});
    return previousCommit;
  }

  /** Commits all staged writes, syncs them to disk and releases the lease. */
  close(status?: ThreadStatus): Promise<void> {
    this.isClosed = true;
    return this.writer.close(status);
  }
}
