import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { startModelServer } from "../integrations/model-server.ts";

vi.stubEnv("EDGEWISE_MODEL", "");

const runExample = (name, env = {}) =>
  promisify(execFile)(process.execPath, [`examples/agents/${name}.ts`], {
    env: { ...process.env, ...env },
  });

test.concurrent.each([
  ["language-and-tone", ["English, neutral: We are looking", "Spanish, angry: Lo sentimos"]],
  [
    "intent-router",
    [
      "classifyByKeywords chose technical",
      "classifyByKeywords chose general",
      "classifyByModel chose billing: I handle invoices",
    ],
  ],
  [
    "tool-loop",
    [
      "tool: 17\n  ai: Lisbon is 17 degrees warmer",
      "token by token:\n  Lisbon is 17 degrees warmer",
    ],
  ],
  [
    "orchestrator",
    ["## Costs\nA paragraph on costs.\n\n## Risks\nA paragraph on risks.\n\n## Next steps"],
  ],
  [
    "support-agent",
    [
      "Your teapot (A-1001) is delivered.",
      "Refund $42 for the teapot? Yes.",
      "We have refunded $42",
    ],
  ],
])("%s runs with no setup, and says that its model is scripted", async (name, expected) => {
  const { stdout, stderr } = await runExample(name);
  for (const part of expected) expect(stdout).toContain(part);
  expect(stderr).toContain("The model is scripted");
});

test("EDGEWISE_MODEL points an example at another model", async () => {
  const { url } = await startModelServer(() => "I would rather not say.");
  const env = {
    EDGEWISE_MODEL: "anthropic:claude-sonnet-4-5",
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "none",
  };
  const { stdout, stderr } = await runExample("tool-loop", env);
  expect(stdout).toContain("ai: I would rather not say.");
  expect(stderr).not.toContain("scripted");
});

test("a scripted example sends no traces, even if the environment enables LangSmith", async () => {
  const collector = createServer((_request, response) => response.end("{}"));
  const onConnection = vi.fn();
  await once(collector.on("connection", onConnection).listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => collector.close().closeAllConnections());
  await runExample("tool-loop", {
    LANGSMITH_TRACING: "true",
    LANGSMITH_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
    LANGSMITH_API_KEY: "none",
  });
  expect(onConnection).not.toHaveBeenCalled();
});
