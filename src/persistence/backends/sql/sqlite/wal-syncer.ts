import { closeSync, fdatasync, openSync } from "node:fs";
import { promisify } from "node:util";

const syncData = promisify(fdatasync);

/**
 * Syncs SQLite's write-ahead log (WAL) to disk, which makes all earlier commits durable.
 * `synchronous = full` would instead block the main thread once per commit. A second file descriptor
 * is safe: SQLite holds no lock on the WAL file, and does not delete it while a connection is open.
 */
export class WalSyncer {
  readonly #walPath: string;
  /** Not a FileHandle, which must not be garbage-collected while open: `end()` is optional. */
  #fileDescriptor: number | undefined;
  #currentSync: Promise<unknown> = Promise.resolve();
  #queuedSync: Promise<void> | undefined;

  constructor(databasePath: string) {
    this.#walPath = `${databasePath}-wal`;
  }

  /** A sync in progress may have started before the caller's commit, so callers share the next. */
  sync(): Promise<void> {
    if (this.#queuedSync) return this.#queuedSync;
    this.#queuedSync = this.#currentSync.then(async () => {
      this.#queuedSync = undefined;
      this.#fileDescriptor ??= openSync(this.#walPath, "r+");
      await syncData(this.#fileDescriptor);
    });
    this.#currentSync = this.#queuedSync.catch(() => {});
    return this.#queuedSync;
  }

  async close(): Promise<void> {
    await this.#currentSync;
    if (this.#fileDescriptor !== undefined) closeSync(this.#fileDescriptor);
    this.#fileDescriptor = undefined;
  }
}
