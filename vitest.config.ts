import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { clearServiceVariables } from "./examples/agents/scripted/environment.ts";
import manifest from "./package.json" with { type: "json" };

// Workers and their child processes inherit the environment, so no test sees a real API key.
clearServiceVariables();

const toSourcePath = (builtPath: string): string =>
  join(import.meta.dirname, builtPath.replace("./dist/", "./src/").replace(/\.js$/, ".ts"));

/** Tests import the package by name, as users do, and get its source. */
const entryAliases = Object.entries(manifest.exports).flatMap(([entry, target]) =>
  typeof target === "string"
    ? []
    : {
        find: new RegExp(`^edgewise${entry.slice(1)}$`),
        replacement: toSourcePath(target.default),
      },
);

const globalSetup = ["test/support/global-setup.ts"];

export default defineConfig({
  resolve: {
    alias: [
      ...entryAliases,
      { find: /^#diagram$/, replacement: toSourcePath(manifest.imports["#diagram"].node) },
    ],
  },
  test: {
    // Most tests wait for a database or a child process, so workers may outnumber the cores.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    testTimeout: 30_000,
    hookTimeout: 60_000,
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/**/*.{integration,e2e}.test.ts"],
        },
      },
      {
        extends: true,
        test: { name: "integration", include: ["test/**/*.integration.test.ts"], globalSetup },
      },
      { extends: true, test: { name: "e2e", include: ["test/**/*.e2e.test.ts"], globalSetup } },
    ],
  },
});
