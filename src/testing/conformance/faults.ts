import assert from "node:assert/strict";
import { Checkpointer } from "../../persistence/checkpointer.ts";
import { FailingBackend, type Fault } from "./failing-backend.ts";
import {
  buildSequence,
  buildWorkflow,
  type CheckpointerCases,
  createThreadConfig,
  reopenSaver,
  runToCompletion,
  WORKFLOW_LOG,
} from "./graphs.ts";

type Trial = (
  saver: Checkpointer,
  failingBackend: FailingBackend,
  threadId: string,
) => Promise<void>;

/** Creates a case that runs `trial` once for each backend call that it makes, with that call failing. */
function createFaultCase(
  fault: Omit<Fault, "failingCall">,
  trial: Trial,
): CheckpointerCases[string] {
  return async (saver) => {
    for (let failingCall = 1; ; failingCall++) {
      const failingBackend = new FailingBackend(saver.backend, { ...fault, failingCall });
      await trial(saver, failingBackend, `call ${failingCall} fails`);
      if (!failingBackend.hasFailed) return assert.ok(failingCall > 3);
    }
  };
}

/** Asserts that `run` rejects with the injected error if there was one, and otherwise succeeds. */
async function assertFaultPropagates(
  failingBackend: FailingBackend,
  run: Promise<unknown>,
): Promise<void> {
  const error = await run.then(
    () => undefined,
    (reason) => reason,
  );
  assert.equal(error, failingBackend.hasFailed ? failingBackend.error : undefined);
  await failingBackend.expireLeases();
}

const assertExactResume: Trial = async (saver, failingBackend, threadId) => {
  await assertFaultPropagates(
    failingBackend,
    runToCompletion(buildWorkflow(new Checkpointer(failingBackend.backend)), threadId),
  );
  const executedEntries: string[] = [];
  const graph = buildWorkflow(reopenSaver(saver), (entry) => executedEntries.push(entry));
  const committedEntries: unknown[] =
    (await graph.getState(createThreadConfig(threadId))).values.log ?? [];
  assert.deepEqual((await runToCompletion(graph, threadId)).log, WORKFLOW_LOG, threadId);
  assert.deepEqual(
    executedEntries.filter((entry) => committedEntries.includes(entry)),
    [],
    threadId,
  );
};

const assertImmediateStop: Trial = async (saver, failingBackend, threadId) => {
  // For each node that started, whether the backend had already failed.
  const failureFlags: boolean[] = [];
  const node = () => ({ value: failureFlags.push(failingBackend.hasFailed) });
  const graph = buildSequence(new Checkpointer(failingBackend.backend), node, node, node);
  await assertFaultPropagates(
    failingBackend,
    graph.invoke({ log: [] }, createThreadConfig(threadId)),
  );
  assert.ok(!failureFlags.includes(true), threadId);
  const { value = 0 } = (
    await buildSequence(saver, node, node, node).getState(createThreadConfig(threadId))
  ).values;
  assert.ok(failureFlags.length - (value as number) <= 1, threadId);
};

export const FAULT_CASES: CheckpointerCases = {
  "no node starts after a failed save": createFaultCase(
    { isPermanent: false, isReplyLost: false },
    assertImmediateStop,
  ),
  "a run resumes exactly after any one call fails": createFaultCase(
    { isPermanent: false, isReplyLost: false },
    assertExactResume,
  ),
  "a run resumes exactly after any one reply is lost": createFaultCase(
    { isPermanent: false, isReplyLost: true },
    assertExactResume,
  ),
  "a run resumes exactly after the backend fails permanently at any call": createFaultCase(
    { isPermanent: true, isReplyLost: false },
    assertExactResume,
  ),
};
