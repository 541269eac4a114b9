import { quoteList } from "../../core/errors/format.ts";
import { InvalidResumeError } from "../../core/errors/graph-errors.ts";
import { isDeepEqual } from "../../core/values/deep-equal.ts";
import { toImmutable } from "../../core/values/immutable.ts";
import { isPlainObject } from "../../core/values/plain-object.ts";
import { assertStorable } from "../../core/values/storable.ts";
import type { SavedCheckpoint } from "../checkpoint.ts";
import { listPendingInterrupts } from "./thread-status.ts";

export type ResumeValuesById = ReadonlyMap<string, unknown>;

/** Whether `resume` maps interrupt ids to resume values, instead of being one resume value. */
export function isResumeMap(resume: unknown): resume is Record<string, unknown> {
  const keys = isPlainObject(resume) ? Object.keys(resume) : [];
  return keys.length > 0 && keys.every((key) => /^[0-9a-f]{32}$/.test(key));
}

/** The interrupts to which a Command's `resume` can refer. */
export interface ResumeTargets {
  readonly pendingIds: string[];
  /** The resume values of tasks that failed after receiving them. Each may be sent again. */
  readonly repeatableValues: ResumeValuesById;
}

/** A fork from a historical checkpoint can also resume the interrupts that were already resumed. */
export function listResumeTargets(
  saved: SavedCheckpoint | undefined,
  isHistorical: boolean,
  command: { readonly update?: unknown; readonly goto?: unknown } | undefined,
): ResumeTargets {
  const records = [...(saved?.records.values() ?? [])];
  const interrupts = isHistorical
    ? records.flatMap((record) => record.interrupts ?? [])
    : listPendingInterrupts(saved);
  const repeatableValues = new Map<string, unknown>();
  // The first Command's `update` and `goto` have been applied, and must not be applied twice.
  if (command?.update == null && command?.goto == null) {
    for (const { status, interrupts = [], resumeValues = {} } of records) {
      if (status !== "failed" && status !== "unrouted") continue;
      for (const { id, path } of interrupts) {
        if (Object.hasOwn(resumeValues, path)) repeatableValues.set(id, resumeValues[path]);
      }
    }
  }
  return { pendingIds: interrupts.map(({ id }) => id), repeatableValues };
}

/** Assigns a Command's `resume` to the ids of `targets`. Throws if that is not possible. */
export function bindResumeValues(resume: unknown, targets: ResumeTargets): ResumeValuesById {
  const value = toImmutable(resume);
  assertStorable(value, ["resume"]);
  if (isResumeMap(value)) {
    const resumeValues = new Map(Object.entries(value));
    assertResumable(resumeValues, targets);
    return resumeValues;
  }
  const id = findResumeTarget(value, targets);
  if (id !== undefined) return new Map([[id, value]]);
  const { pendingIds } = targets;
  if (pendingIds.length === 0) {
    throw createResumeError(
      "NO_OPEN_INTERRUPT",
      "The thread has no pending interrupt; it may already have been resumed. " +
        "To continue after a breakpoint, a failure or a crash, invoke with null.",
      pendingIds,
    );
  }
  throw createResumeError(
    "AMBIGUOUS_ANSWER",
    `${pendingIds.length} interrupts are pending, so pass each resume value under its id: ` +
      `Command({ resume: { [id]: value } }). The ids are ${quoteList(pendingIds)}.`,
    pendingIds,
  );
}

/** Returns the id of the only interrupt to which a resume value without an id can refer. */
export function findResumeTarget(value: unknown, targets: ResumeTargets): string | undefined {
  const { pendingIds, repeatableValues } = targets;
  if (pendingIds.length > 0) return pendingIds.length === 1 ? pendingIds[0] : undefined;
  return repeatableValues.keys().find((id) => isRepeated(targets, id, value));
}

function isRepeated({ repeatableValues }: ResumeTargets, id: string, value: unknown): boolean {
  return repeatableValues.has(id) && isDeepEqual(repeatableValues.get(id), value);
}

export function assertResumable(resumeValues: ResumeValuesById, targets: ResumeTargets): void {
  const pendingIds = new Set(targets.pendingIds);
  const unknownIds = [...resumeValues.keys()].filter(
    (id) => !pendingIds.has(id) && !isRepeated(targets, id, resumeValues.get(id)),
  );
  if (unknownIds.length === 0) return;
  throw createResumeError(
    "NO_OPEN_INTERRUPT",
    `The interrupt ${quoteList(unknownIds)} is not pending; it may already have been resumed. ` +
      (pendingIds.size > 0 ? `The pending ids are ${quoteList(pendingIds)}.` : "None is pending."),
    [...pendingIds],
  );
}

function createResumeError(
  code: string,
  message: string,
  pendingIds: string[],
): InvalidResumeError {
  return Object.assign(new InvalidResumeError(code, message), { pendingIds });
}
