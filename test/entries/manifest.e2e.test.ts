import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };

test("the build creates every file that package.json refers to", () => {
  const { exports, imports, bin } = manifest;
  const targets = JSON.stringify([exports, imports, bin]).match(/dist\/[^"]+/g);
  expect(targets).toContain("dist/entries/index.js");
  expect(targets.filter((path) => !existsSync(path))).toEqual([]);
});

test("LangGraph is not a dependency of the product", () => {
  const { dependencies, optionalDependencies, peerDependencies } = manifest;
  const names = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
  expect(names.filter((name) => name.startsWith("@langchain/langgraph"))).toEqual([]);
});
