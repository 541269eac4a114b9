import type { Row, Suite } from "../harness/suite.ts";

type Programs = typeof import("./compat/programs.ts");

/** The same unedited program, with and without `edgewise/register`. */
function createRow(
  name: string,
  measure: (programs: Programs) => ReturnType<Row["edgewise"]>,
): Row {
  const peer = async () => measure(await import("./compat/programs.ts"));
  return { name, peer, edgewise: () => import("edgewise/register").then(peer) };
}

export default {
  title: "Unedited LangGraph programs",
  rows: [
    createRow("langchain's agent: a round of model and tool", (programs) =>
      programs.timeAgentRound("invoked"),
    ),
    createRow("the same, streamed", (programs) => programs.timeAgentRound("streamed")),
    createRow("the same, with three middleware, on a thread", (programs) =>
      programs.timeAgentRound("with middleware"),
    ),
    createRow("langchain's agent: a turn after 1,000 messages", (programs) =>
      programs.timeLateTurn(1000),
    ),
    createRow("a call of an entrypoint", (programs) => programs.timeEntrypointCall()),
    createRow("a task of an entrypoint on a thread, one of 100", (programs) =>
      programs.timeEntrypointTask(100),
    ),
    createRow("the same, one of 1,000", (programs) => programs.timeEntrypointTask(1000)),
    createRow("a step in streamEvents v3", (programs) => programs.timeProtocolStep()),
    createRow("a cached node", (programs) => programs.timeCachedNode()),
  ],
} satisfies Suite;
