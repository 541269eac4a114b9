import { EDIT_RECORD_KEY } from "../core/address.ts";
import { quote, quoteList, suggestName } from "../core/errors/format.ts";
import { GraphValueError, InvalidUpdateError } from "../core/errors/graph-errors.ts";
import type { Plan, PlanNode } from "../core/plan/plan.ts";
import { END, START } from "../core/plan/reserved-names.ts";
import { applyTaskWrites } from "../core/step/apply-writes.ts";
import type { ExecutionState } from "../core/step/execution-state.ts";
import { applyDefaults, createInitialState, EMPTY_LIST } from "../core/step/initial-state.ts";
import type { Checkpoint } from "./checkpoint.ts";
import { toPromise } from "./coroutine.ts";
import type { ExecutableGraph } from "./executable-graph.ts";
import { getCheckpointMetadata, getLastFork, openSession } from "./open-thread.ts";
import { Run } from "./run.ts";
import type { RunConfig } from "./run-config.ts";
import { mergeConfig } from "./run-config.ts";
import { validateContext } from "./run-context.ts";
import type { CheckpointConfig } from "./state-snapshot.ts";
import { NodeResult } from "./task/node-result.ts";
import { TaskRun } from "./task/task-run.ts";
import { createCheckpointConfig } from "./thread/create-snapshot.ts";
import { ThreadJournal } from "./thread/journal.ts";
import { applyCompletedWrites, createInstantRecord } from "./thread/pending-tasks.ts";
import { rerouteAfterUpdate } from "./thread/reroute.ts";
import { findGraphByNamespace, resolveThreadAddress } from "./thread/thread-address.ts";
import { omitUntrackedWrites } from "./thread/untracked-keys.ts";

/** Values of `asNode` that LangGraph's clients send: new input, and an update from no node. */
const AS_INPUT = "__input__";
const AS_COPY = "__copy__";

/** Saves `update` as the output of `asNode`, through the same reducers and routers as a step. */
export async function updateState(
  rootGraph: ExecutableGraph,
  callConfig: RunConfig,
  update: unknown,
  asNode: string | undefined,
): Promise<CheckpointConfig> {
  const config = mergeConfig(rootGraph.defaults, callConfig);
  const address = resolveThreadAddress(rootGraph, config);
  const { namespace, checkpointId, threadId } = address;
  const graph = findGraphByNamespace(rootGraph, namespace) ?? throwUnknownSubgraph(namespace);
  const run = new Run(graph, config);
  const session = await openSession(run, address);
  try {
    if (checkpointId !== undefined) session.forkCheckpointIds.set(namespace, checkpointId);
    const { saved, isHistorical } = await session.readStart(namespace);
    if (saved === undefined && namespace !== "") throwUnknownSubgraph(namespace);
    const origin = {
      parents: {},
      ...saved?.checkpoint.origin,
      metadata: getCheckpointMetadata(run),
      lastFork: namespace === "" ? getLastFork(saved, isHistorical) : undefined,
    };
    const journal = new ThreadJournal(session, { graph, namespace, origin, isRoot: true });
    if (saved) journal.load(saved, isHistorical);
    run.journal = journal;
    await appendUpdate(run, journal, update, asNode === AS_INPUT ? START : asNode);
    await journal.end();
    const checkpoint = journal.checkpoint as Checkpoint;
    return createCheckpointConfig(threadId, checkpoint, checkpoint.id);
  } catch (error) {
    if (!session.isClosed) await session.close().catch(() => {});
    throw error;
  }
}

async function appendUpdate(
  run: Run,
  journal: ThreadJournal,
  update: unknown,
  asNode: string | undefined,
): Promise<void> {
  const { plan } = run;
  const { checkpoint, records, isHistorical, session, namespace } = journal;
  const baseState: ExecutionState = checkpoint ?? {
    ...createInitialState(plan, undefined),
    tasks: EMPTY_LIST,
  };
  const pendingTasks = journal.listPendingTasks();
  const values = applyDefaults(
    plan,
    isHistorical
      ? baseState.values
      : applyCompletedWrites(plan, baseState, records, { throwsOnRejection: true }),
  );
  const hasNoNode = asNode === END || asNode === AS_COPY;
  const nodeName = hasNoNode ? undefined : (asNode ?? inferLastNode(plan, checkpoint));
  const node = nodeName === undefined ? undefined : requireNode(plan, nodeName);

  const writerNode = node ?? plan.start;
  run.state = { ...baseState, values, tasks: [writerNode.task] };
  let output = new NodeResult(run, writerNode, node?.edges ?? EMPTY_LIST);
  output.addReturnValue(update);
  if (output.isValidating) await output.awaitValidation();
  output.mergedValues = applyTaskWrites(plan, values, writerNode.task, output.writes);
  if (node) output = await routeUpdate(run, output);

  const parentId = checkpoint?.parentId;
  const parent = parentId ? await session.writer.read(namespace, parentId) : undefined;
  const next = rerouteAfterUpdate(plan, {
    state: {
      ...baseState,
      values: output.mergedValues ?? applyTaskWrites(plan, values, writerNode.task, output.writes),
    },
    pendingTasks,
    previouslyWaiting: parent?.checkpoint.waiting ?? EMPTY_LIST,
    node: asNode === END ? END : node?.name,
    isExplicitNode: asNode !== undefined && asNode !== AS_COPY,
    output,
  });
  journal.carryOver(next.state, next.pendingTasks, "update", checkpoint?.breakpoint);
  journal.record(
    createInstantRecord(EDIT_RECORD_KEY, "completed", omitUntrackedWrites(plan, output)),
  );
}

/**
 * Runs the routers of the only task in `run.state`, as a step does after a node returns `output`.
 */
async function routeUpdate(run: Run, output: NodeResult): Promise<NodeResult> {
  const { context } = run.plan.definition;
  if (context && run.config.context !== undefined) await toPromise(validateContext(run, context));
  const task = new TaskRun({ run, state: run.state, checkpointId: run.checkpoint?.id ?? "" }, 0);
  task.nodeResult = output;
  const outcome = await toPromise(task.execute());
  if (outcome.status === "completed") return outcome as NodeResult;
  if (outcome.status === "failed") throw outcome.error;
  throw new InvalidUpdateError(
    "INVALID_UPDATE",
    `The router of ${quote(task.node)} called interrupt(), but updateState() cannot pause. Call interrupt() in a node instead.`,
    { node: task.node },
  );
}

/**
 * Returns the node that ran last. If several did and none has a router, any choice is equivalent.
 */
function inferLastNode({ nodes }: Plan, checkpoint: Checkpoint | undefined): string | undefined {
  if (checkpoint === undefined) return START;
  const routes = checkpoint.routes.filter(
    ({ source, kind }) => source !== START || kind !== "goto",
  );
  const names = [...new Set(routes.map(({ source }) => source))].filter((name) => nodes.has(name));
  if (names.length < 2) return names[0];
  if (names.every((name) => nodes.get(name)?.routers.length === 0)) return undefined;
  throw new InvalidUpdateError(
    "AMBIGUOUS_UPDATE",
    `${quoteList(names)} ran in the last step. Pass one of them as asNode: updateState(config, values, asNode).`,
  );
}

function requireNode(plan: Plan, name: string): PlanNode {
  const node = plan.nodes.get(name);
  if (node) return node;
  const hint = suggestName(name, plan.definition.nodes.keys(), "nodes");
  const message = `The asNode of updateState() is ${quote(name)}, which is not a node. ${hint}`;
  throw new InvalidUpdateError("UNKNOWN_NODE", message, { node: name });
}

function throwUnknownSubgraph(namespace: string): never {
  throw new GraphValueError(
    "UNKNOWN_SUBGRAPH",
    `No subgraph of this graph is saved under ${quote(namespace)}. Use a task's \`state\` from ` +
      "getState(). If a node's function invokes the subgraph, list it in the node's `subgraphs` option.",
  );
}
