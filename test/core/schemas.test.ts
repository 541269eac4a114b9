import {
  Annotation,
  END,
  InvalidUpdateError,
  Overwrite,
  ReducedValue,
  START,
  StateGraph,
  StateSchema,
  UntrackedValue,
} from "edgewise";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { setFieldMeta } from "../../src/core/schema/field-meta.ts";
import { fieldsToJsonSchema } from "../../src/core/schema/json-schema.ts";
import { parseSchema } from "../../src/core/schema/parse-schema.ts";

const runSingleNode = (builder, node, input = {}, config = {}) =>
  builder.addNode("a", node).addEdge(START, "a").addEdge("a", END).compile().invoke(input, config);

const add = (a, b) => a + b;

function withSumReducer(schema) {
  setFieldMeta(schema, { reducer: { fn: add } });
  return schema;
}

const annotationSchema = Annotation.Root({
  text: Annotation,
  sum: Annotation({ reducer: add, default: () => 10 }),
});

describe.each([
  ["Annotation.Root", annotationSchema],
  ["a root's spec", annotationSchema.spec],
  ["channels", { channels: { text: null, sum: { value: add, default: () => 10 } } }],
  [
    "StateSchema",
    new StateSchema({
      text: z.string(),
      sum: new ReducedValue(z.number().default(10), { reducer: add }),
    }),
  ],
  ["Zod 4", z.object({ text: z.string(), sum: withSumReducer(z.number().default(10)) })],
  ["Zod 3", z3.object({ text: z3.string(), sum: withSumReducer(z3.number().default(10)) })],
  [
    "Zod Mini",
    mini.object({ text: mini.string(), sum: withSumReducer(mini._default(mini.number(), 10)) }),
  ],
])("a state declared with %s", (_, schema) => {
  test("reduces from its default, and keeps the last value elsewhere", async () => {
    const result = await runSingleNode(new StateGraph(schema), () => ({ text: "b", sum: 2 }), {
      text: "a",
      sum: 1,
    });
    expect(result).toEqual({ text: "b", sum: 13 });
  });

  test("takes an Overwrite in both forms", async () => {
    for (const sum of [new Overwrite(1), JSON.parse(JSON.stringify(new Overwrite(1)))]) {
      expect(await runSingleNode(new StateGraph(schema), () => ({ sum }))).toEqual({ sum: 1 });
    }
  });

  test("keeps the reducer itself", () => {
    expect(new StateGraph(schema).definition.state.get("sum").reducer).toBe(add);
  });
});

describe("a Zod object", () => {
  test("lets an update clear a required key, which a StateSchema rejects", async () => {
    const shape = { problem: z.string() };
    const clear = () => ({ problem: undefined });
    expect(await runSingleNode(new StateGraph(z.object(shape)), clear)).toStrictEqual({
      problem: undefined,
    });
    await expect(runSingleNode(new StateGraph(new StateSchema(shape)), clear)).rejects.toThrow(
      /problem/,
    );
  });

  test("is rejected as a state if it has a refinement, and not as a context", () => {
    const range = z.object({ from: z.number(), to: z.number() });
    const ordered = range.refine(({ from, to }) => from <= to);
    expect(() => new StateGraph(ordered)).toThrow(/refinement on the whole object/);
    expect(() => new StateGraph(range, ordered)).not.toThrow();
  });
});

describe("defaults", () => {
  test("are created again for each run", async () => {
    const schema = z.object({ id: z.string().default(() => crypto.randomUUID()) });
    const first = await runSingleNode(new StateGraph(schema), () => {});
    expect(await runSingleNode(new StateGraph(schema), () => {})).not.toEqual(first);
  });

  test("need no reducer", async () => {
    const schema = Annotation.Root({ tries: Annotation({ default: () => 0 }) });
    expect(await runSingleNode(new StateGraph(schema), () => {})).toEqual({ tries: 0 });
  });

  test("do not come from optional, coercing or asynchronous schemas", async () => {
    const schema = z.object({
      optional: z.string().optional(),
      coerced: z.coerce.string(),
      asyncRefined: z.any().refine(async (value) => value.length > 0),
    });
    expect(await runSingleNode(new StateGraph(schema), () => {})).toStrictEqual({});
  });

  test("are probed once in a schema that has none", async () => {
    const validate = vi.fn(() => ({ issues: [{ message: "Required" }] }));
    const schema = new StateSchema({ key: { "~standard": { version: 1, vendor: "", validate } } });
    await runSingleNode(new StateGraph(schema), () => {});
    await runSingleNode(new StateGraph(schema), () => {});
    expect(validate).toHaveBeenCalledTimes(1);
  });
});

describe("validation", () => {
  const schema = new StateSchema({
    log: new ReducedValue(z.array(z.string()).default([]), {
      inputSchema: z.string(),
      reducer: (current, item) => [...current, item],
    }),
  });

  test("checks a write by the input schema, and an Overwrite by the value's", async () => {
    const write = (log) => runSingleNode(new StateGraph(schema), () => ({ log }));
    expect(await write("a")).toEqual({ log: ["a"] });
    expect(await write(new Overwrite(["b"]))).toEqual({ log: ["b"] });
    await expect(write(["a"])).rejects.toThrow(InvalidUpdateError);
    await expect(write(new Overwrite("b"))).rejects.toThrow(InvalidUpdateError);
  });

  test("lets an unguarded UntrackedValue take several writes in a step", async () => {
    const runConcurrentWrites = (guard) => {
      const builder = new StateGraph(
        new StateSchema({ writer: new UntrackedValue(undefined, { guard }) }),
      );
      builder
        .addNode("b", () => ({ writer: "b" }))
        .addEdge(START, "b")
        .addEdge("b", END);
      return runSingleNode(builder, () => ({ writer: "a" }));
    };
    expect(await runConcurrentWrites(false)).toEqual({ writer: "b" });
    await expect(runConcurrentWrites(true)).rejects.toThrow(InvalidUpdateError);
  });
});

describe("the constructor", () => {
  const input = z.object({ question: z.string() });
  const output = z.object({ answer: z.string() });
  const state = z.object({ ...input.shape, ...output.shape });
  const context = z.object({ user: z.string() });

  test.each([
    ["a schema and options", [state, { input, output, context }]],
    ["state", [{ state, input, output, context }]],
    ["stateSchema and a context schema", [{ stateSchema: state, input, output }, context]],
    ["only input and output", [{ input, output }, { context }]],
  ])("takes %s", async (_, args) => {
    const runAsUser = (user) =>
      runSingleNode(
        new StateGraph(...args),
        ({ question }, config) => ({ answer: question + config.context.user }),
        { question: "hi " },
        { context: { user } },
      );
    expect(await runAsUser("ada")).toEqual({ answer: "hi ada" });
    await expect(runAsUser(1)).rejects.toThrow("user");
  });

  test("distinguishes keys named input and state from those options", () => {
    for (const input of [Annotation, Annotation()]) {
      const { definition } = new StateGraph({ input, state: Annotation() });
      expect([...definition.state.keys()]).toEqual(["input", "state"]);
    }
  });

  test.each([
    ["nothing", () => undefined, "The state schema declares no keys"],
    ["a non-object schema", () => z.string(), "The state schema declares no keys"],
    ["a wrong output", () => ({ state, output: ["answer"] }), "The output schema declares no keys"],
    ["a value as a key", () => new StateSchema({ n: 0 }), '"n" is declared with a number'],
    ["a default that is a value", () => ({ n: Annotation({ default: [] }) }), "() => value"],
    ["no reducer", () => new StateSchema({ n: new ReducedValue(z.number()) }), "with no reducer"],
    ["__interrupt__", () => z.object({ __interrupt__: z.any() }), "reserved name"],
    ["an own __proto__", () => Annotation.Root({ ["__proto__"]: Annotation }), "reserved name"],
    ["a literal __proto__", () => Annotation.Root({ __proto__: Annotation }), "reserved name"],
  ])("rejects %s", (_, schema, message) => {
    expect(() => new StateGraph(schema())).toThrow(message);
  });
});

describe("JSON Schema", () => {
  const schema = new StateSchema({
    text: z.string(),
    note: z.string().optional(),
    when: z.date(),
    log: new ReducedValue(z.array(z.string()).default([]), {
      inputSchema: z.string(),
      reducer: (current, item) => [...current, item],
      jsonSchemaExtra: { title: "Log" },
    }),
  });
  const commonProperties = { text: { type: "string" }, note: { type: "string" }, when: {} };

  test("describes the state", () => {
    const log = { type: "array", items: { type: "string" }, default: [], title: "Log" };
    expect(schema.getJsonSchema()).toEqual({
      type: "object",
      properties: { ...commonProperties, log },
      required: ["text", "when"],
    });
  });

  test("describes an update", () => {
    expect(schema.getInputJsonSchema()).toEqual({
      type: "object",
      properties: { ...commonProperties, log: { type: "string", title: "Log" } },
    });
  });

  test("keeps a recursive key's reference pointing at that key", () => {
    const tree = z.object({ children: z.array(z.lazy(() => tree)) });
    const { properties } = fieldsToJsonSchema(parseSchema(z.object({ tree })), "output");
    const references = JSON.stringify(properties.tree).match(/(?<="\$ref":")[^"]*/g);
    expect(references).toEqual(["#/properties/tree"]);
  });
});

test("two schemas of a graph may not give one key different reducers", () => {
  const createSchema = (reducer) => Annotation.Root({ total: Annotation({ reducer }) });
  const build = () =>
    new StateGraph({ state: createSchema((a, b) => a + b), input: createSchema(Math.max) })
      .addEdge(START, END)
      .compile();
  expect(build).toThrow(expect.objectContaining({ code: "CONFLICTING_REDUCERS", key: "total" }));
});
