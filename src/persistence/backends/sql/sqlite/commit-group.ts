type TransactionRunner = <Result>(callback: () => Result) => Result;

interface PendingWrite {
  readonly execute: () => unknown;
  readonly resolve: (result: never) => void;
  readonly reject: (error: unknown) => void;
}

/**
 * Group commit: the writes of one event loop iteration share a transaction, because a commit costs
 * more than a write. No write executes earlier, so reads never see uncommitted data and no lock is
 * held between calls.
 */
export class CommitGroup {
  readonly #runInTransaction: TransactionRunner;
  readonly #pendingWrites: PendingWrite[] = [];

  constructor(runInTransaction: TransactionRunner) {
    this.#runInTransaction = runInTransaction;
  }

  /** Resolves with the result of `execute` once its transaction has committed. */
  add<Result>(execute: () => Result): Promise<Result> {
    const writes = this.#pendingWrites;
    if (writes.length === 0) setImmediate(() => this.#commit(writes.splice(0)));
    return new Promise((resolve, reject) => writes.push({ execute, resolve, reject }));
  }

  #commit(writes: readonly PendingWrite[]): void {
    try {
      const results = this.#runInTransaction(() => writes.map(({ execute }) => execute()));
      for (const [index, { resolve }] of writes.entries()) resolve(results[index] as never);
    } catch (error) {
      if (writes.length === 1) writes[0]?.reject(error);
      // The whole group was rolled back. Retrying one by one rejects only the failing write.
      else for (const write of writes) this.#commit([write]);
    }
  }
}
