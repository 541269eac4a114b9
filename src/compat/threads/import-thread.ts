/** Imports one thread atomically. */
import { toImmutable } from "../../core/values/immutable.ts";
import { assertStorable } from "../../core/values/storable.ts";
import type { Checkpointer } from "../../persistence/checkpointer.ts";
import type { Checkpoint, SavedCheckpoint } from "../../runtime/checkpoint.ts";
import type { ExecutableGraph } from "../../runtime/executable-graph.ts";
import type { ThreadAccess } from "../../runtime/persistence-port.ts";
import { createCheckpointId } from "../../runtime/thread/checkpoint-ids.ts";
import { getIdleStatus } from "../../runtime/thread/thread-status.ts";
import { createMigrationError } from "./errors.ts";
import { getThreadFingerprint, type SourceTables } from "./tables/source-tables.ts";
import { TableThread } from "./tables/table-thread.ts";
import { isStateKey, parseTrigger } from "./translate/channels.ts";
import { isEntrypoint, parseStep } from "./translate/step.ts";
import { Translator } from "./translate/translator.ts";
import { FORMAT_VERSION, type Tuple } from "./tuple.ts";

/** This namespace has one checkpoint, whose values are the thread's `ImportMarker`. */
const MARKER_NAMESPACE = "__import__";

/** Long enough for the lease of a killed import to expire. */
const BUSY_TIMEOUT_MS = 15_000;

/** Lets a later import detect changes to the thread in the source and in the target. */
type ImportMarker = {
  readonly fingerprint: string;
  /** The target thread's version right after the import. Every call that locks it increments that. */
  readonly version: number;
};

interface TranslatedThread {
  readonly history: readonly SavedCheckpoint[];
  /** The number of past checkpoints that were skipped because of their format version. */
  readonly skippedCount: number;
}

/** A thread that is translated, but not yet written to the target. */
export interface PreparedImport extends TranslatedThread {
  save(): Promise<void>;
}

/** Returns `undefined` if the thread is unchanged in the source since its last import. */
export async function prepareImport(
  tables: SourceTables,
  target: Checkpointer,
  threadId: string,
  graphs: readonly ExecutableGraph[],
): Promise<PreparedImport | undefined> {
  const access = target.thread(threadId);
  const existingThread = await target.getThread(threadId);
  const markerCheckpoint = existingThread && (await access.read(MARKER_NAMESPACE))?.checkpoint;
  const marker = markerCheckpoint?.values as ImportMarker | undefined;
  await tables.query(tables.beginStatement);
  try {
    const fingerprint = await getThreadFingerprint(tables, threadId);
    if (marker?.fingerprint === fingerprint) return undefined;
    const hasConflict = marker
      ? existingThread?.version !== marker.version
      : existingThread && (await access.read(""));
    if (hasConflict) throw createConflictError(marker);
    const thread = await translateThread(await TableThread.open(tables, threadId), graphs);
    const save = async (): Promise<void> => {
      if (marker) await discardPreviousImport(access, marker);
      await writeHistory(access, thread.history, fingerprint);
    };
    return { ...thread, save };
  } finally {
    await tables.query("rollback");
  }
}

/** Successive states share their unchanged values, so memory use is proportional to the writes. */
async function translateThread(
  thread: TableThread,
  graphs: readonly ExecutableGraph[],
): Promise<TranslatedThread> {
  const headId = thread.checkpointIds.get("")?.at(-1);
  const head = headId && (await thread.getTuple("", headId));
  if (!head) throw createMigrationError("The source has no checkpoint of the thread's root graph.");
  const translator = new Translator(thread, selectGraph(head, graphs));
  const history: SavedCheckpoint[] = [];
  let skippedCount = 0;
  for (const [namespace, checkpointIds] of thread.checkpointIds) {
    for await (const tuple of thread.listOldestFirst(namespace)) {
      const isHead = tuple.checkpoint.id === checkpointIds.at(-1);
      if (tuple.checkpoint.v !== FORMAT_VERSION && !(isHead && namespace === "")) {
        skippedCount++;
        continue;
      }
      const savedCheckpoint = await translator.translateTuple(tuple, isHead);
      assertStorable(savedCheckpoint.checkpoint.values, []);
      history.push(savedCheckpoint);
    }
  }
  return { history, skippedCount };
}

/**
 * LangGraph does not store which graph a thread belongs to. Returns a graph that has every node that
 * the thread has reached, preferring an entrypoint, and then a graph that has all its state keys.
 */
function selectGraph(head: Tuple, graphs: readonly ExecutableGraph[]): ExecutableGraph | undefined {
  const channels = Object.keys(head.checkpoint.channel_versions);
  const nodes = channels.flatMap((channel) => parseTrigger(channel)?.node ?? []);
  const stateKeys = channels.filter(isStateKey);
  const candidates = graphs.filter((graph) =>
    isEntrypoint(graph)
      ? hasEntrypointRun(head, graph)
      : nodes.every((node) => graph.plan.nodes.has(graph.options.renamed?.[node] ?? node)),
  );
  return (
    candidates.find(isEntrypoint) ??
    candidates.find(({ plan }) => stateKeys.every((key) => plan.fields.has(key))) ??
    candidates[0]
  );
}

function hasEntrypointRun(head: Tuple, entrypoint: ExecutableGraph): boolean {
  const { name = "" } = entrypoint.options;
  if (Object.hasOwn(head.checkpoint.versions_seen, name)) return true;
  const { tasks, writesByTaskId } = parseStep(head, entrypoint);
  return tasks.some(({ id, task }) => task.node === name && writesByTaskId.has(id));
}

async function discardPreviousImport(access: ThreadAccess, marker: ImportMarker): Promise<void> {
  const writer = await access.open({ busyTimeout: 0 });
  try {
    if (writer.version !== marker.version) throw createConflictError(marker);
    await writer.rollback(0);
  } finally {
    await writer.close();
  }
}

/** Commits once, so that an aborted import leaves no partial thread. */
async function writeHistory(
  access: ThreadAccess,
  history: readonly SavedCheckpoint[],
  fingerprint: string,
): Promise<void> {
  const writer = await access.open({ busyTimeout: BUSY_TIMEOUT_MS });
  let head: SavedCheckpoint | undefined;
  try {
    if (await writer.read("")) throw createConflictError(undefined);
    for (const { checkpoint, records } of history) {
      writer.put(checkpoint, undefined);
      for (const record of records.values()) writer.record(checkpoint, record);
    }
    writer.put(createMarkerCheckpoint({ fingerprint, version: writer.version + 1 }), undefined);
    head = history.findLast(({ checkpoint }) => checkpoint.namespace === "");
  } finally {
    await writer.close(head && getIdleStatus(head));
  }
}

function createMarkerCheckpoint(marker: ImportMarker): Checkpoint {
  const createdAt = Date.now();
  return {
    id: createCheckpointId(createdAt),
    parentId: undefined,
    namespace: MARKER_NAMESPACE,
    source: "update",
    createdAt,
    breakpoint: false,
    origin: { metadata: toImmutable({}), parents: {} },
    step: 0,
    values: toImmutable(marker),
    tasks: [],
    waiting: [],
    joinProgress: [],
    routes: [],
  };
}

function createConflictError(marker: ImportMarker | undefined): Error {
  const problem = marker
    ? "The thread has been used under both libraries since it was imported."
    : "The target already has a thread with this id, which was not imported.";
  return createMigrationError(
    `${problem} The target's thread is unchanged. To replace it, delete it and import again.`,
  );
}
