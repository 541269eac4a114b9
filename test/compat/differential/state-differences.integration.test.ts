import { AIMessage, HumanMessage, RemoveMessage } from "@langchain/core/messages";
import * as langGraph from "@langchain/langgraph";
import * as edgewise from "edgewise/langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { createFixture } from "../../support/graph-fixtures.ts";
import { captureOutcome, matchError, testDifference } from "./test-difference.ts";

const createSumField = ({ Annotation }) =>
  Annotation({ reducer: (sum, n) => sum + n, default: () => 0 });

testDifference(
  "an update spreads a state with a summed key",
  async (fixture) => {
    const schema = fixture.Annotation.Root({
      cost: createSumField(fixture),
      done: fixture.Annotation(),
    });
    const graph = fixture.compileSingleNode((state) => ({ ...state, done: true }), {}, schema);
    return (await graph.invoke({ cost: 5 })).cost;
  },
  { langGraph: 10, edgewise: matchError("InvalidUpdateError", /"cost" twice/), isStrictOnly: true },
);

testDifference(
  "a subgraph reads a key whose schema has a transform",
  async ({ StateSchema, compileSingleNode }) => {
    const schema = new StateSchema({ cents: z.number().transform((dollars) => dollars * 100) });
    const graph = compileSingleNode(
      compileSingleNode(() => ({}), {}, schema),
      {},
      schema,
    );
    return (await graph.invoke({ cents: 2 })).cents;
  },
  { langGraph: 20_000_000_000, edgewise: 200 },
);

testDifference(
  "a reducer is async",
  async ({ Annotation, compileSingleNode }) => {
    const schema = Annotation.Root({
      total: Annotation({ reducer: async (sum, n) => sum + n, default: () => 0 }),
    });
    return (await compileSingleNode(() => ({ total: 2 }), {}, schema).invoke({ total: 1 })).total;
  },
  { langGraph: "[object Promise]2", edgewise: matchError("GraphValueError", /"total"/) },
);

testDifference(
  "the input sets a state key that the input schema lacks",
  ({ Annotation, State, compileSingleNode }) => {
    const schemas = { state: State, input: Annotation.Root({ value: Annotation() }) };
    return compileSingleNode(() => ({}), {}, schemas).invoke({ value: 1, other: 2 });
  },
  {
    langGraph: { log: [], value: 1 },
    edgewise: matchError("InvalidUpdateError", /"other"/),
    isStrictOnly: true,
  },
);

testDifference(
  "compile() gets an unknown option",
  async ({ buildGraph }) =>
    (
      await buildGraph("START > a > END")
        .compile({ interuptBefore: ["a"] })
        .invoke({})
    ).log,
  { langGraph: ["a"], edgewise: matchError("GraphValueError", /"interuptBefore"/) },
);

testDifference(
  "task() gets an unknown option",
  ({ task }) => typeof task({ name: "pay", retries: 2 }, () => {}),
  { langGraph: "function", edgewise: matchError("GraphValueError", /"retries"/) },
);

/** Tests a strict-only difference in a program that needs LangChain's messages. */
function testMessageDifference(title, program, outcomes) {
  test.each([
    ["LangGraph", createFixture(langGraph), outcomes.langGraph],
    ["Edgewise", createFixture(edgewise), outcomes.edgewise],
    ["Edgewise with strict: false", createFixture(edgewise, { strict: false }), outcomes.langGraph],
  ])(`${title}: %s`, async (_library, fixture, expected) => {
    expect(await captureOutcome(() => program(fixture))).toEqual(expected);
  });
}

const getTexts = ({ messages }) => messages.map(({ text }) => text);

testMessageDifference(
  "a subgraph removes a message",
  async ({ MessagesAnnotation, compileSingleNode }) => {
    const child = compileSingleNode(
      () => ({ messages: [new RemoveMessage({ id: "1" }), new AIMessage("summary")] }),
      {},
      MessagesAnnotation,
    );
    const graph = compileSingleNode(child, {}, MessagesAnnotation);
    return getTexts(
      await graph.invoke({ messages: [new HumanMessage({ id: "1", content: "old" })] }),
    );
  },
  { langGraph: ["old", "summary"], edgewise: ["summary"] },
);

testMessageDifference(
  "a node mutates a message and does not return it",
  async ({ MessagesAnnotation, compileSingleNode }) => {
    const graph = compileSingleNode(
      ({ messages }) => {
        messages[0].content = "edited";
      },
      {},
      MessagesAnnotation,
    );
    return getTexts(await graph.invoke({ messages: [new HumanMessage("original")] }));
  },
  { langGraph: ["edited"], edgewise: matchError("StateMutationError", /"messages"/) },
);
