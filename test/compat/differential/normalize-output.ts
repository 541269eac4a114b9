/** Removes ids, timestamps and nondeterministic ordering, so that two runs can be compared. */

const compareAsJson = (left, right) => JSON.stringify(left).localeCompare(JSON.stringify(right));
const getSortedValues = (interrupts) => interrupts.map(({ value }) => value).sort();

export function normalizeSnapshot({ metadata: { step, source }, values, next, tasks }) {
  const pendingTasks = tasks.map(({ name, interrupts }) => ({
    name,
    interrupts: getSortedValues(interrupts),
  }));
  return { step, source, values, next, pendingTasks };
}

/** Sorts the tasks, because LangGraph orders them differently in a stream and in `getState`. */
function normalizeCheckpoint(payload) {
  const { next, pendingTasks, ...rest } = normalizeSnapshot(payload);
  return { ...rest, next: next.toSorted(), pendingTasks: pendingTasks.toSorted(compareAsJson) };
}

function normalizeTask({ name, input, result, interrupts }) {
  return { name, input, result, interrupts: getSortedValues(interrupts) };
}

function normalizePayload(mode, payload) {
  if (mode === "tasks") return normalizeTask(payload);
  if (mode === "checkpoints") return normalizeCheckpoint(payload);
  if (mode === "debug") {
    const { type, step } = payload;
    const normalizeEvent = type === "checkpoint" ? normalizeCheckpoint : normalizeTask;
    return [type, step, normalizeEvent(payload.payload)];
  }
  return payload.__interrupt__ ? { interrupts: getSortedValues(payload.__interrupt__) } : payload;
}

/** Splits one run's chunks at each `values` chunk, and sorts the concurrent chunks in between. */
function groupBySteps(chunks) {
  const steps = [{ otherChunks: [] }];
  for (const [, mode, payload] of chunks) {
    if (mode === "values") steps.push({ values: normalizePayload(mode, payload), otherChunks: [] });
    else steps.at(-1).otherChunks.push([mode, normalizePayload(mode, payload)]);
  }
  for (const { otherChunks } of steps) otherChunks.sort(compareAsJson);
  return steps;
}

/** Groups the `chunks` of a multi-mode stream with `subgraphs: true` by graph run and by step. */
export function normalizeStream(chunks) {
  // On resume, LangGraph repeats the updates of finished tasks, marked as cached.
  const uncachedChunks = chunks.filter(([, , payload]) => !payload.__metadata__?.cached);
  return [...Map.groupBy(uncachedChunks, ([namespace]) => namespace.join("|"))]
    .map(([namespace, runChunks]) => ({
      nodePath: namespace.replace(/:[^|]*/g, ""),
      steps: groupBySteps(runChunks),
    }))
    .sort(compareAsJson);
}
