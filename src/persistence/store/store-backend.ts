/** The storage interface for a store's items. `BackendStore` implements everything else. */
import type { PlainObject } from "../../core/values/plain-object.ts";
import type { Operation } from "../../runtime/base-store.ts";
import type { MaybePromise } from "../log/backend.ts";

export interface StoreContent {
  /** Immutable when it is written. When it is read, either immutable or a private copy. */
  readonly value: PlainObject;
  readonly vectors: readonly Float32Array[];
}

export interface StoreEntry extends StoreContent {
  readonly path: string;
  readonly key: string;
  readonly createdAt: number;
  readonly updatedAt: number;
}

export interface ScanHints {
  /** About how many entries will be visited. */
  readonly expectedCount: number;
  /** If false, the entries' `vectors` may be left empty. */
  readonly needsVectors: boolean;
}

export interface StoreBackend {
  /** Called with a batch's valid operations before any of them runs. It may reject the batch. */
  beforeBatch?(operations: readonly Operation[]): Promise<void>;
  get(path: string, key: string): MaybePromise<StoreEntry | undefined>;
  put(path: string, key: string, content: StoreContent): MaybePromise<void>;
  delete(path: string, key: string): MaybePromise<void>;
  /** Visits the entries under `prefix`, by path and then oldest first, until `visit` returns false. */
  scan(prefix: string, hints: ScanHints, visit: (entry: StoreEntry) => boolean): MaybePromise<void>;
  /** Returns the paths that start with `prefix` and have entries, in any order. */
  listPaths(prefix: string): MaybePromise<string[]>;
  /** Syncs all earlier writes to disk. */
  sync?(): Promise<void>;
}

/** Appends `.` to each label, so that a path prefix never matches part of a label. */
export function toNamespacePath(labels: readonly string[]): string {
  return labels.length === 0 ? "" : `${labels.join(".")}.`;
}

export function toNamespaceLabels(path: string): string[] {
  return path.slice(0, -1).split(".");
}

/** Returns the exclusive upper bound of the paths under a non-empty `prefix`: `/` follows `.`. */
export function getPrefixUpperBound(prefix: string): string {
  return `${prefix.slice(0, -1)}/`;
}
