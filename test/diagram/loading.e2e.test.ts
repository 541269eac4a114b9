import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const PROGRAM = `
  import { registerHooks } from "node:module";
  let isDagreLoaded = false;
  registerHooks({
    load(url, context, nextLoad) {
      isDagreLoaded ||= url.includes("/@dagrejs/");
      return nextLoad(url, context);
    },
  });
  const { Annotation, END, START, StateGraph } = await import("edgewise");
  await import("edgewise/testing");
  const diagram = new StateGraph(Annotation.Root({ text: Annotation() }))
    .addNode("only", () => ({})).addEdge(START, "only").addEdge("only", END).compile().getGraph();
  diagram.drawMermaid();
  const wasLoadedEarly = isDagreLoaded;
  await diagram.drawSvg();
  console.log(JSON.stringify([wasLoadedEarly, isDagreLoaded]));`;

test("on Node, the layout code loads when the first image is requested", async () => {
  const args = ["--input-type=module", "--eval", PROGRAM];
  expect((await promisify(execFile)(process.execPath, args)).stdout).toBe("[false,true]\n");
});
