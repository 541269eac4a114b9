import { describe, expect, test } from "vitest";
import { startModelServer } from "../integrations/model-server.ts";
import { createGate } from "../support/gate.ts";
import { createGraphSource, createProject, normalizeOutput } from "./test-project.ts";

describe("edgewise run", () => {
  test("shows each node with its time and label, then the result, and leaves no files", async () => {
    const project = createProject();
    const { status, stdout, stderr } = await project.run("run counter.ts");
    expect(normalizeOutput(stderr)).toBe("✓ add  TIME  again → add\n✓ add  TIME  enough → END\n\n");
    expect(stdout).toBe("n     2\nseen  [ 0, 1 ]\n");
    expect(status).toBe(0);
    expect(project.hasFile(".edgewise")).toBe(false);
  });

  test("takes its input as JSON, from a file or from standard input", async () => {
    const project = createProject({ "in.json": '\uFEFF{\r\n  "n": 7\r\n}\r\n' });
    const expected = { n: 8, seen: [7] };
    expect(await project.runJson('run counter.ts --input {"n":7}')).toEqual(expected);
    expect(await project.runJson("run counter.ts --input @in.json")).toEqual(expected);
    expect(await project.runJson("run counter.ts --input -", { stdin: '{"n":7}' })).toEqual(
      expected,
    );
  });

  test("with --json, standard output has only the result, even if the graph prints", async () => {
    const action =
      '() => { console.log("noise"); return { value: [1n, new Set([2]), new Date(0)] }; }';
    const { stdout, stderr } = await createProject({ "g.ts": createGraphSource(action) }).run(
      "run g.ts --json",
    );
    expect(stdout).toBe('{"value":["1",[2],"1970-01-01T00:00:00.000Z"]}\n');
    expect(stderr).toBe("noise\n");
  });

  test("writes all of a large result, and exits although the graph left a timer", async () => {
    const action = '() => { setInterval(() => {}, 1000); return { value: "x".repeat(3e6) }; }';
    const { value } = await createProject({ "g.ts": createGraphSource(action) }).runJson(
      "run g.ts",
    );
    expect(value).toHaveLength(3e6);
  });

  test("forwards the context, the configurable values and the step limit", async () => {
    const project = createProject({
      "g.ts": createGraphSource(
        "(_, config) => ({ value: [config.context.a, config.configurable.b] })",
      ),
    });
    const result = await project.runJson('run g.ts --context {"a":1} --configurable {"b":2}');
    expect(result).toEqual({ value: [1, 2] });
    expect((await project.run("run counter.ts --recursion-limit 1")).stderr).toContain(
      "STEP_LIMIT",
    );
    expect((await project.runJson('run counter.ts -i {"n":-40} --recursion-limit 42')).n).toBe(2);
  });

  test("a thread persists its state and store in a git-ignored directory", async () => {
    const action = `async (_, { store }) => {
      const value = ((await store.get(["n"], "n"))?.value.n ?? 0) + 1;
      await store.put(["n"], "n", { n: value });
      return { value };
    }`;
    const project = createProject({ "g.ts": createGraphSource(action) });
    await project.runJson("run counter.ts --thread a");
    expect(await project.runJson("run counter.ts --thread a")).toEqual({ n: 3, seen: [0, 1, 2] });
    expect((await project.runJson("run counter.ts --thread a --db other/x.db")).n).toBe(2);
    expect(project.readFile(".edgewise/.gitignore")).toBe("*\n");
    await project.runJson("run g.ts --thread b");
    expect(await project.runJson("run g.ts --thread c")).toEqual({ value: 2 });
  });

  test("an unserializable state is an error only with --thread or at an interrupt", async () => {
    const project = createProject({
      "g.ts": `import { Annotation, END, interrupt, START, StateGraph } from "edgewise";
        const State = Annotation.Root({ client: Annotation(), ask: Annotation() });
        const inner = new StateGraph(State)
          .addNode("use", ({ client, ask }) => ({ ask: ask ? interrupt("Go on?") : client.id }))
          .addEdge(START, "use").addEdge("use", END).compile();
        export const graph = new StateGraph(State)
          .addNode("connect", () => ({ client: new (class Client { id = 1 })() }))
          .addNode("inner", inner)
          .addEdge(START, "connect").addEdge("connect", "inner").addEdge("inner", END).compile();`,
    });
    expect(await project.runJson("run g.ts")).toEqual({ client: { id: 1 }, ask: 1 });
    for (const options of ['-i {"ask":true}', "--thread t"]) {
      expect(project.hasFile(".edgewise")).toBe(false);
      const { status, stderr } = await project.run(`run g.ts ${options}`);
      expect(stderr).toMatch(/client, from node "connect".*UNSTORABLE_VALUE/);
      expect(status).toBe(1);
    }
  });

  test("the printed command, pasted unchanged, is rejected", async () => {
    const prelude = 'import { interrupt } from "edgewise";';
    const project = createProject({
      "g.ts": createGraphSource('() => ({ value: interrupt("Pay?") })', { prelude }),
    });
    const [, resumeCommand] = /edgewise (run .*)/.exec((await project.run("run g.ts -t t")).stderr);
    expect(await project.run(resumeCommand)).toMatchObject({
      status: 2,
      stderr: "error: Replace ANSWER with the resume value.\n",
    });
    expect(await project.runJson("run g.ts -t t -r false")).toEqual({ value: false });
  });

  test("a node that can never finish is a failure", async () => {
    const { status, stderr } = await createProject({
      "g.ts": createGraphSource("() => new Promise(() => {})"),
    }).run("run g.ts");
    expect(stderr).toContain("a promise that can never settle");
    expect(status).toBe(1);
  });

  test("streams model tokens without interleaving parallel models", async () => {
    const { open, opened: halfway } = createGate();
    const server = await startModelServer(({ last }) => ({
      text: `${last.text} `.repeat(4).trim(),
      halfway,
    }));
    const source = `
      import { ChatOpenAI } from "@langchain/openai";
      import { END, MessagesAnnotation, START, StateGraph } from "edgewise/langchain";
      const model = new ChatOpenAI({ model: "m", apiKey: "k", configuration: { baseURL: process.env.URL } });
      const say = (word) => async () => ({ messages: await model.invoke(word) });
      export default new StateGraph(MessagesAnnotation)
        .addNode("a", say("tick")).addNode("b", say("tock"))
        .addEdge(START, "a").addEdge(START, "b").addEdge(["a", "b"], END).compile();`;
    const project = createProject(
      { "g.ts": source },
      { packages: ["@langchain/openai", "@langchain/core"] },
    );
    const cliProcess = project.start("run g.ts --thread t", { env: { URL: `${server.url}/v1` } });
    await cliProcess.waitForOutput("│ t");
    expect(cliProcess.stderr).not.toContain("✓");
    open();
    const { stdout, stderr } = await cliProcess.result;
    const getStreamedText = (node) =>
      [...stderr.matchAll(new RegExp(`· ${node}\\n  │ (.*)`, "g"))]
        .map(([, text]) => text)
        .join("");
    expect([getStreamedText("a"), getStreamedText("b")]).toEqual([
      "tick tick tick tick",
      "tock tock tock tock",
    ]);
    expect(normalizeOutput(stderr)).toMatch(/✓ a {2}TIME {2}\d+ tokens/);
    const transcript = "messages  ai  tick tick tick tick\n          ai  tock tock tock tock\n";
    expect(stdout).toBe(transcript);
    expect((await project.run("threads show t")).stdout).toContain(transcript);
  });

  test("shows the tokens of an AI SDK model, and a Send's routes", async () => {
    const server = await startModelServer("High tide at noon.");
    const source = `
      import { createOpenAI } from "@ai-sdk/openai";
      import { END, Send, START, StateGraph } from "edgewise";
      import { MessagesAnnotation, modelNode } from "edgewise/ai-sdk";
      const model = createOpenAI({ apiKey: "k", baseURL: process.env.URL }).chat("m");
      export default new StateGraph(MessagesAnnotation)
        .addNode("reply", modelNode({ model }))
        .addConditionalEdges(START, (state) => new Send("reply", state), ["reply"])
        .addEdge("reply", END).compile();`;
    const project = createProject({ "g.ts": source }, { packages: ["@ai-sdk/openai"] });
    const env = { URL: `${server.url}/v1` };
    const { stdout, stderr } = await project.run('run g.ts -i {"messages":"Tide?"}', { env });
    expect(stderr).toMatch(/START +send → reply\n· reply\n {2}│ High tide at noon\.\n✓ reply/);
    expect(stdout).toBe("messages  user       Tide?\n          assistant  High tide at noon.\n");
  });
});

describe("an unfinished run", () => {
  test("exits with code 3, and prints a command that resumes it inside its subgraph", async () => {
    const project = createProject();
    const { status, stdout, stderr } = await project.run("run interrupts.ts:nested");
    expect([status, stdout]).toEqual([3, "? Which color?\n"]);
    const [, command] = /^ {2}edgewise (.*--resume) ANSWER$/m.exec(stderr);
    const { log } = await project.runJson(`${command} teal`);
    expect(log).toEqual(["first", "first", "teal", "last", "last"]);
  });

  test("prints its interrupts as JSON, and is unchanged by a run without input", async () => {
    const project = createProject();
    const first = await project.run("run interrupts.ts:untyped --thread t --json");
    expect(JSON.parse(first.stdout).__interrupt__).toMatchObject([{ value: "Which color?" }]);
    expect(await project.run("run interrupts.ts:untyped --thread t --json")).toEqual(first);
    expect((await project.run("run interrupts.ts:untyped --thread t -i {}")).stderr).toContain(
      "replaces",
    );
  });

  test.each([
    ["untyped", '{"a":1}', { a: 1 }],
    ["approval", "Y", true],
  ])("the %s interrupt accepts the resume value %s", async (name, input, expected) => {
    const project = createProject();
    await project.run(`run interrupts.ts:${name} --thread t`);
    expect(
      (await project.runJson(`run interrupts.ts:${name} -t t --resume ${input}`)).log[1],
    ).toEqual(expected);
  });

  test("rejects an ambiguous resume value, and stays interrupted", async () => {
    const project = createProject();
    await project.run("run interrupts.ts:untyped --thread t");
    for (const input of ["no", '{"a":']) {
      expect((await project.run(`run interrupts.ts:untyped -t t --resume ${input}`)).status).toBe(
        2,
      );
    }
    expect((await project.runJson("threads show t")).status).toBe("interrupted");
  });

  test("accepts several resume values by interrupt id", async () => {
    const project = createProject();
    const [left, right] = (await project.run("run interrupts.ts:parallel -t t")).stdout.match(
      /[0-9a-f]{32}/g,
    );
    expect((await project.run("run interrupts.ts:parallel -t t -r x")).stderr).toContain(
      "2 pending interrupts",
    );
    const resumeValues = JSON.stringify({ [left]: 1, [right]: 2 });
    expect(
      (await project.runJson(`run interrupts.ts:parallel -t t -r ${resumeValues}`)).log,
    ).toEqual([1, 2]);
  });

  test("continues from a breakpoint", async () => {
    const project = createProject();
    expect((await project.run("run interrupts.ts:breakpoint -t t")).status).toBe(3);
    expect((await project.runJson("run interrupts.ts:breakpoint -t t --resume")).log).toEqual([
      "first",
      "last",
    ]);
  });

  test("names the node and the line that threw, and resumes from there", async () => {
    const project = createProject();
    const { status, stderr } = await project.run("run interrupts.ts:flaky -t t");
    expect(status).toBe(1);
    expect(stderr).toContain('error: Node "middle" threw RangeError: The service is down.\n');
    expect(stderr).toMatch(/interrupts\.ts:\d+ {2}if \(!existsSync\("go"\)\) throw/);
    project.writeFile("go", "");
    expect((await project.runJson("run interrupts.ts:flaky -t t -r")).log).toEqual([
      "first",
      "middle",
      "last",
    ]);
  });

  test.each([
    ["SIGINT", 130, "run interrupts.ts:slow"],
    ["SIGTERM", 143, "run interrupts.ts:slow --thread t"],
  ])("is resumable immediately after %s", async (signal, expected, args) => {
    const project = createProject();
    const cliProcess = project.start(args);
    await cliProcess.waitForOutput("waiting");
    cliProcess.child.kill(signal);
    const { status, stderr } = await cliProcess.result;
    expect(status).toBe(expected);
    expect(await project.runJson("threads list")).toMatchObject([{ status: "pending" }]);
    project.writeFile("go", "");
    const [, command] = /^ {2}edgewise (.*)$/m.exec(stderr);
    expect((await project.runJson(command)).log).toEqual(["first", "middle", "last"]);
  });
});
