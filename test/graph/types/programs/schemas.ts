import {
  Annotation,
  END,
  type ExtractStateType,
  Overwrite,
  ReducedValue,
  type Runtime,
  START,
  StateGraph,
  type StateGraphArgs,
  StateSchema,
  type StateType,
  UntrackedValue,
} from "edgewise";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { expectType } from "./expect-type.ts";

const Annotated = Annotation.Root({
  text: Annotation<string>,
  count: Annotation<number>(),
  log: Annotation<string[], string>({
    reducer: (items, item) => [...items, item],
    default: () => [],
  }),
  sum: Annotation({ reducer: (a: number, b: number) => a + b, default: () => 0 }),
});
declare const annotated: typeof Annotated.State;
expectType({ ...annotated }).is<{ text: string; count: number; log: string[]; sum: number }>();
expectType(annotated).is<StateType<typeof Annotated.spec>>();
export const updates: (typeof Annotated.Update)[] = [{ log: "a" }, { log: new Overwrite(["a"]) }];
Annotation.Root({ ...Annotated.spec, more: Annotation<boolean> });

const Checked = new StateSchema({
  text: z.string(),
  tries: z.number().default(0),
  all: new ReducedValue(z.array(z.string()).default([]), { reducer: (a, b) => a.concat(b) }),
  log: new ReducedValue(z.array(z.string()).default([]), {
    inputSchema: z.string(),
    reducer: (items, item) => [...items, item],
  }),
  client: new UntrackedValue<URL>(),
});
declare const checked: typeof Checked.State;
expectType({ ...checked }).is<{
  text: string;
  tries: number;
  all: string[];
  log: string[];
  client: URL;
}>();
new StateGraph(Checked).addNode("a", () => ({ log: "one", all: ["two"] }));
new StateGraph(new StateSchema({ ...Checked.fields, more: z.boolean() }));

const Bare = z.object({ text: z.string(), note: z.string().optional() });
declare const bare: ExtractStateType<typeof Bare>;
expectType({ ...bare }).is<{ text: string; note: string | undefined }>();
new StateGraph(Bare).addNode("a", (state: z.infer<typeof Bare>) => state);
new StateGraph(z3.object({ n: z3.number() })).addNode("a", ({ n }) => expectType(n).is<number>());
new StateGraph(Annotated.spec).addNode("a", ({ text }) => expectType(text).is<string>());

interface Legacy {
  total: number;
  name?: string;
}
const channels: StateGraphArgs<Legacy>["channels"] = {
  total: { value: (a: number, b: number) => a + b, default: () => 0 },
  name: null,
};
new StateGraph<Legacy>({ channels }).addNode("a", ({ total }) => expectType(total).is<number>());
new StateGraph({ channels: { n: { reducer: (a: number, b: number) => a + b } } }).addNode(
  "a",
  ({ n }) => expectType(n).is<number>(),
);

const In = Annotation.Root({ question: Annotation<string> });
const Out = Annotation.Root({ answer: Annotation<string> });
const Both = Annotation.Root({ ...In.spec, ...Out.spec, scratch: Annotation<number> });
const Context = z.object({ user: z.string(), tier: z.number().default(1) });

for (const builder of [
  new StateGraph({ state: Both, input: In, output: Out }),
  new StateGraph({ stateSchema: Both, input: In, output: Out }),
  new StateGraph(Both, { input: In, output: Out }),
]) {
  const result = await builder.compile().invoke({ question: "?" });
  expectType<keyof typeof result>("answer").is<"answer" | "__interrupt__">();
}

const answered = await new StateGraph({ input: In, output: Out })
  .addNode("a", (state) => ({ answer: state.question }))
  .addEdge(START, "a")
  .addEdge("a", END)
  .compile()
  .invoke({ question: "?" });
expectType(answered.answer).is<string>();

for (const builder of [
  new StateGraph(Both, Context),
  new StateGraph(Both, { context: Context }),
  new StateGraph({ state: Both, context: Context }),
  new StateGraph({ stateSchema: Both }, Context),
]) {
  await builder
    .addNode("a", (_, runtime) => expectType(runtime.context.tier).is<number>())
    .addNode("b", (_, runtime: Runtime<z.infer<typeof Context>>) => ({
      answer: runtime.context?.user,
    }))
    .compile()
    .invoke({}, { context: { user: "ada" } });
}

new StateGraph(Both, Annotation.Root({ user: Annotation<string> })).addNode("a", (_, config) =>
  expectType(config.context.user).is<string>(),
);
new StateGraph(Both, z3.object({ user: z3.string() })).addNode("a", (_, config) =>
  expectType(config.context.user).is<string>(),
);
new StateGraph(Both, { input: In }).addNode("a", (_, config) => config.context?.anything);
