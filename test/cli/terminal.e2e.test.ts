import { describe, expect, test } from "vitest";
import { createGraphSource, createProject, isPtyMissing } from "./test-project.ts";

const ESC = "\x1b";
const COLOR_CODE = new RegExp(`${ESC}\\[\\d+m`);

describe.skipIf(isPtyMissing)("on a terminal", () => {
  test("the prompt repeats until the resume value is valid", async () => {
    const terminal = createProject().startInTerminal("run interrupts.ts:approval");
    await terminal.waitForOutput("? Refund it?");
    await terminal.waitForOutput("amount  42");
    await terminal.typeAtPrompt("y/n ›", "maybe\r");
    await terminal.waitForOutput("Enter yes or no.");
    await terminal.typeAtPrompt("y/n ›", '"sure"\r');
    await terminal.waitForOutput("does not match the responseSchema");
    await terminal.typeAtPrompt("y/n ›", "n\r");
    await terminal.waitForOutput("[ 'first', false, 'last' ]");
    expect((await terminal.result).status).toBe(0);
  });

  test("Ctrl-C at the second prompt keeps the first resume value", async () => {
    const project = createProject();
    const first = project.startInTerminal("run interrupts.ts:parallel --thread t");
    await first.waitForOutput("Left?");
    await first.typeAtPrompt("›", "port\r");
    await first.waitForOutput("Right?");
    await first.typeAtPrompt("›", "\x03");
    await first.waitForOutput("--thread t --resume ANSWER");
    expect((await first.result).status).toBe(130);

    const second = project.startInTerminal("run interrupts.ts:parallel --thread t");
    await second.typeAtPrompt("›", "starboard\r");
    await second.waitForOutput("[ 'port', 'starboard' ]");
  });

  test("Ctrl-D leaves a run paused, and Enter continues from a breakpoint", async () => {
    const project = createProject();
    const first = project.startInTerminal("run interrupts.ts:breakpoint --thread t");
    await first.typeAtPrompt("Enter to continue", "\x04");
    expect((await first.result).status).toBe(3);
    const second = project.startInTerminal("run interrupts.ts:breakpoint --thread u");
    await second.typeAtPrompt("Enter to continue", "\r");
    await second.waitForOutput("[ 'first', 'last' ]");
  });

  test("keys pressed before a prompt are discarded", async () => {
    const action = `async () => {
      while (!existsSync("go")) await new Promise((done) => setTimeout(done, 20));
      return { value: interrupt("Sure?") };
    }`;
    const prelude = 'import { existsSync } from "node:fs"; import { interrupt } from "edgewise";';
    const project = createProject({ "g.ts": createGraphSource(action, { prelude }) });
    const terminal = project.startInTerminal("run g.ts");
    await terminal.typeAtPrompt("work", "early\r");
    await terminal.waitForOutput("early");
    project.writeFile("go", "");
    await terminal.typeAtPrompt("›", "late\r");
    await terminal.waitForOutput("value  'late'");
  });

  test("there is color, unless NO_COLOR is set", async () => {
    const project = createProject();
    expect((await project.startInTerminal("run counter.ts").result).stdout).toMatch(COLOR_CODE);
    const { stdout } = await project.startInTerminal("run counter.ts", { NO_COLOR: "1" }).result;
    expect(stdout).toContain("enough → END");
    expect(stdout).not.toMatch(COLOR_CODE);
  });
});

test("no name, label, value, interrupt, id or error reaches the terminal as a control code", async () => {
  const hostile = `a${ESC}[2J\x9b\x07\r\u202eb`;
  const source = `
    import { Annotation, END, interrupt, START, StateGraph } from "edgewise";
    const hostile = ${JSON.stringify(hostile)};
    export const graph = new StateGraph(Annotation.Root({ [hostile]: Annotation(), chat: Annotation() }))
      .addNode(hostile, (_, { writer }) => {
        writer(hostile);
        return { [hostile]: hostile + "\\n" + hostile, chat: [{ role: hostile, content: hostile }] };
      })
      .addNode("ask", () => { if (interrupt({ question: hostile, [hostile]: [hostile] })) throw new Error(hostile); }) // ${ESC}
      .addEdge(START, hostile)
      .addConditionalEdges(hostile, () => hostile, { [hostile]: "ask" })
      .addConditionalEdges("ask", () => END)
      .compile();`;
  const project = createProject({ "g.ts": source });
  for (const args of [
    ["run", "g.ts", "-t", hostile],
    ["run", "g.ts", "-t", hostile, "--json"],
    ["threads", "show", hostile],
    ["run", "g.ts", "-t", hostile, "-r", "true"],
    ["threads", "list"],
    ["threads", "history", hostile],
    ["threads", "history", hostile, "--full"],
    ["threads", "delete", hostile],
    ["run", hostile],
    [hostile],
  ]) {
    const { stdout, stderr } = await project.run(args);
    expect(stdout + stderr).toContain("a\\u001b[2J");
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  }
  expect((await project.run("draw g.ts")).stdout).not.toMatch(/[^\P{Cc}\n\t]/u);
});
