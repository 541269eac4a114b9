import type { ListJoin, Route } from "../../core/plan/plan.ts";
import { isProgressForJoin } from "../../core/step/advance.ts";
import type { Task } from "../../core/step/execution-state.ts";
import type { SavedCheckpoint, TaskRecord } from "../checkpoint.ts";
import type { ExecutableGraph } from "../executable-graph.ts";
import { pinTaskIdentity } from "../task-identity.ts";

/** Adapts `saved` to the current node names and list joins of `graph`. Storage is not changed. */
export function migrateCheckpoint(graph: ExecutableGraph, saved: SavedCheckpoint): SavedCheckpoint {
  return migrateJoinProgress(graph, applyRenames(graph, saved));
}

/** Transfers the progress of a list join whose other sources have changed to its successor. */
function migrateJoinProgress({ plan }: ExecutableGraph, saved: SavedCheckpoint): SavedCheckpoint {
  const { checkpoint } = saved;
  if (checkpoint.joinProgress.length === 0) return saved;
  const hasNoProgress = (join: ListJoin): boolean =>
    !checkpoint.joinProgress.some((progress) => isProgressForJoin(progress, join));
  const joinProgress = checkpoint.joinProgress.map((progress) => {
    const { target, arrived } = progress;
    const joins = plan.nodes.get(arrived[0] as string)?.listJoins ?? [];
    if (joins.some((join) => isProgressForJoin(progress, join))) return progress;
    const successor = joins.find(
      (join) =>
        join.target === target &&
        join.sources.length > arrived.length &&
        arrived.every((source) => join.sources.includes(source)) &&
        hasNoProgress(join),
    );
    return successor ? { ...successor, arrived } : progress;
  });
  const hasChanged = joinProgress.some(
    (progress, index) => progress !== checkpoint.joinProgress[index],
  );
  return hasChanged ? { ...saved, checkpoint: { ...checkpoint, joinProgress } } : saved;
}

function applyRenames(graph: ExecutableGraph, saved: SavedCheckpoint): SavedCheckpoint {
  const { renamed } = graph.options;
  if (renamed === undefined) return saved;
  const renameNode = (name: string): string =>
    Object.hasOwn(renamed, name) ? (renamed[name] as string) : name;
  const renameTask = (task: Task): Task => ({ ...task, node: renameNode(task.node) });
  const renameRoute = (route: Route): Route => ({
    ...route,
    source: renameNode(route.source),
    target: renameNode(route.target),
  });
  const renameRecord = ({ output, ...record }: TaskRecord): TaskRecord => ({
    ...record,
    output: output && {
      ...output,
      routes: output.routes.map(renameRoute),
      sends: output.sends.map(renameTask),
    },
  });

  const { checkpoint, records } = saved;
  return {
    checkpoint: {
      ...checkpoint,
      tasks: checkpoint.tasks.map((task, index) =>
        renameTask(pinTaskIdentity(checkpoint, task, index)),
      ),
      waiting: checkpoint.waiting.map((entry) => ({ ...entry, task: renameTask(entry.task) })),
      joinProgress: checkpoint.joinProgress.map(({ target, sources, arrived }) => ({
        target: renameNode(target),
        sources: sources.map(renameNode).sort(),
        arrived: arrived.map(renameNode),
      })),
      routes: checkpoint.routes.map(renameRoute),
    },
    records: new Map([...records].map(([key, record]) => [key, renameRecord(record)])),
  };
}
