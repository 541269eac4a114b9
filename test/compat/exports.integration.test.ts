import { readFile } from "node:fs/promises";
import manifest from "@langchain/langgraph/package.json" with { type: "json" };
import * as langchain from "edgewise/langchain";
import * as redirectTarget from "edgewise/langgraph";
import { expect, test } from "vitest";
import * as unsupportedExports from "../../src/compat/unsupported-exports.ts";

const subpaths = Object.keys(manifest.exports).filter((path) => !path.endsWith(".json"));

const compileGraph = () =>
  new redirectTarget.StateGraph(redirectTarget.MessagesAnnotation)
    .addNode("a", () => ({}))
    .addEdge(redirectTarget.START, "a")
    .compile();

test.each(subpaths)("every export of LangGraph's %s can be imported", async (subpath) => {
  const langGraph = await import(`@langchain/langgraph${subpath.slice(1)}`);
  expect(Object.keys(langGraph).filter((name) => !(name in redirectTarget))).toEqual([]);
});

test("an unsupported export throws an error with its name on any use", () => {
  for (const [name, value] of Object.entries(unsupportedExports)) {
    class Derived extends value {}
    const usages = [
      () => value(),
      () => new value(),
      () => new Derived(),
      () => value.member,
      () => `${value}`,
    ];
    for (const usage of usages) expect(usage).toThrow(`does not support LangGraph's ${name}.`);
    expect(new Error("other") instanceof value).toBe(false);
  }
});

test.each([
  ["interruptBefore", ["a"]],
  ["interruptAfter", ["a"]],
  ["cache", new langchain.InMemoryCache()],
  ["retryPolicy", {}],
  ["stepTimeout", 10],
  ["streamMode", ["values"]],
  ["config", {}],
])("assigning a graph's %s throws an error with its name", (name, value) => {
  const graph = compileGraph();
  expect(() => Object.assign(graph, { [name]: value })).toThrow(`graph's ${name}.`);
});

test.each([
  ["a string", "messages", /must be an array/],
  ["an unknown key", ["mesages"], /"mesages", which is not a state key/],
])("stream() rejects outputKeys with %s", async (_title, outputKeys, message) => {
  const graph = compileGraph();
  await expect(graph.stream({}, { outputKeys })).rejects.toThrow(message);
});

test("a MemorySaver subclass whose overrides would never be called is rejected", () => {
  class FileSaver extends redirectTarget.MemorySaver {
    put() {}
  }
  expect(() => new FileSaver()).toThrow("@langchain/langgraph-checkpoint");
});

test("the migration page lists every unsupported export", async () => {
  const page = await readFile(
    new URL("../../docs/coming-from-langgraph.md", import.meta.url),
    "utf8",
  );
  expect(Object.keys(unsupportedExports).filter((name) => !page.includes(`\`${name}\``))).toEqual(
    [],
  );
});

test("edgewise/langchain has every supported export, except BaseCheckpointSaver, which is a type there", () => {
  const supportedNames = Object.keys(redirectTarget).filter(
    (name) => !(name in unsupportedExports),
  );
  expect(supportedNames.filter((name) => !(name in langchain))).toEqual(["BaseCheckpointSaver"]);
});
