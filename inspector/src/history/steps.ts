/** Derives the rows of the timeline from a branch of checkpoints. */
import { useMemo } from "react";
import type { Route } from "../../../src/core/plan/plan.ts";
import { START } from "../../../src/core/plan/reserved-names.ts";
import { qualifyRoute } from "../../../src/diagram/path-trace.ts";
import type { WireTask } from "../../../src/protocol/wire-types.ts";
import type { Checkpoint } from "../api/client.ts";
import { formatNodeName } from "../ui/format.ts";
import { CheckpointTree, getCheckpointId, type History } from "./checkpoints.ts";

/** One row of the timeline. It spans two checkpoints: `before` has its tasks, `after` its result. */
export interface Step {
  readonly id: string;
  readonly number: number;
  /** An `unfinished` step is running, paused or failed, or was abandoned in such a status. */
  readonly kind: "input" | "nodes" | "edit" | "fork" | "unfinished";
  readonly tasks: readonly WireTask[];
  /** Undefined for the first step of a history. */
  readonly before: Checkpoint | undefined;
  /** Undefined for an unfinished step. */
  readonly after: Checkpoint | undefined;
}

/** One branch of a history, as steps. */
export interface Timeline {
  readonly tree: CheckpointTree;
  readonly branch: History;
  /** Whether `branch` is the one that a run continues by default. */
  readonly isLatestBranch: boolean;
  readonly steps: readonly Step[];
  /** The index of the step in the URL, or else of the last step. -1 if there are no steps. */
  readonly selectedIndex: number;
}

/** A step's id is that of `after`. For an unfinished step, it is that of `before` plus this suffix. */
const UNFINISHED_SUFFIX = ".next";
const KIND_BY_SOURCE = { input: "input", loop: "nodes", update: "edit", fork: "fork" } as const;

/** Selects the newest branch that contains the checkpoint `branchId`, or else the step `stepId`. */
export function useTimeline(
  history: History | undefined,
  branchId: string | undefined,
  stepId: string | undefined,
): Timeline {
  const tree = useMemo(() => new CheckpointTree(history ?? []), [history]);
  const checkpointId = branchId ?? stepId?.replace(UNFINISHED_SUFFIX, "");
  const head = useMemo(() => tree.findHead(checkpointId), [tree, checkpointId]);
  // Keyed by `head`, so that selecting another step of the same branch rebuilds nothing.
  const branch = useMemo(() => tree.getBranch(head), [tree, head]);
  const steps = useMemo(() => buildSteps(branch, tree), [branch, tree]);
  return useMemo(() => {
    const index = findStepIndex(steps, stepId);
    const selectedIndex = index === -1 ? steps.length - 1 : index;
    return { tree, branch, isLatestBranch: head === tree.heads.at(-1), steps, selectedIndex };
  }, [tree, branch, head, steps, stepId]);
}

export function buildSteps(branch: History, tree: CheckpointTree): Step[] {
  const steps: Step[] = [];
  for (const [index, checkpoint] of branch.entries()) {
    // An input creates two checkpoints, and only the second contains its values.
    if (!precedesInput(checkpoint)) steps.push(createFinishedStep(branch[index - 1], checkpoint));
    if (precedesUnfinishedStep(checkpoint, tree)) steps.push(createUnfinishedStep(checkpoint));
  }
  return steps;
}

function precedesInput(checkpoint: Checkpoint | undefined): boolean {
  return checkpoint?.tasks[0]?.name === START;
}

function precedesUnfinishedStep(checkpoint: Checkpoint, tree: CheckpointTree): boolean {
  const children = tree.getChildren(checkpoint);
  if (children.length === 0) return checkpoint.tasks.length > 0;
  if (children.some(({ metadata }) => metadata.source === "loop")) return false;
  return checkpoint.tasks.some(({ failure, interrupts }) => failure || interrupts.length > 0);
}

function createFinishedStep(before: Checkpoint | undefined, after: Checkpoint): Step {
  const kind = precedesInput(before) ? "input" : KIND_BY_SOURCE[after.metadata.source];
  const tasks = kind === "nodes" ? (before?.tasks ?? []) : [];
  return { id: getCheckpointId(after), number: after.metadata.step, kind, tasks, before, after };
}

function createUnfinishedStep(before: Checkpoint): Step {
  const id = getCheckpointId(before) + UNFINISHED_SUFFIX;
  const number = before.metadata.step + 1;
  return { id, number, kind: "unfinished", tasks: before.tasks, before, after: undefined };
}

/** The id of an unfinished step still matches that step after it has finished. */
function findStepIndex(steps: readonly Step[], stepId: string | undefined): number {
  if (stepId === undefined) return -1;
  const index = steps.findIndex(({ id }) => id === stepId);
  if (index !== -1) return index;
  return steps.findIndex(
    ({ before }) => before && getCheckpointId(before) + UNFINISHED_SUFFIX === stepId,
  );
}

/** Returns the steps from the preceding input through `lastIndex`, inclusive. */
export function getStepsSinceInput(steps: readonly Step[], lastIndex: number): readonly Step[] {
  const prefix = steps.slice(0, lastIndex + 1);
  const inputIndex = prefix.findLastIndex(({ before }) => precedesInput(before));
  return prefix.slice(Math.max(0, inputIndex));
}

/** Returns the routes that `steps` took, with node paths under `subgraphPath`. */
export function getTakenRoutes(steps: readonly Step[], subgraphPath: string): Route[] {
  return steps.flatMap(({ after }, index) => {
    // An edit or a fork repeats the routes of the previous step, which must count only once.
    const nextKind = steps[index + 1]?.kind;
    if (!after || nextKind === "fork" || nextKind === "edit") return [];
    return after.routes.map((route) => qualifyRoute(subgraphPath, route));
  });
}

/** Returns the distinct node names of the step's tasks, or a title for a step without tasks. */
export function getStepTitle({ kind, tasks }: Step): string {
  if (tasks.length > 0) {
    return [...new Set(tasks.map(({ name }) => formatNodeName(name)))].join(", ");
  }
  return { input: "Input", edit: "Edited state", fork: "Fork" }[kind as string] ?? "Earlier steps";
}
