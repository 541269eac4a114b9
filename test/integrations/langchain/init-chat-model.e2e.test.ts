import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { createAgent, initChatModel } from "edgewise/langchain";
import { build } from "esbuild";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { createTempDirectory } from "../../support/temp-directory.ts";
import { startModelServer } from "../model-server.ts";

afterEach(() => void vi.unstubAllEnvs());

/** Starts a server that responds to every request with `body`. */
async function startJsonServer(body) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    response.setHeader("content-type", "application/json");
    response.end(`${JSON.stringify(body)}\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

const serverFactories = {
  openai: () =>
    startModelServer("Hello").then(({ url, requests }) => ({ url: `${url}/v1`, requests })),
  anthropic: () => startModelServer("Hello"),
  google: () =>
    startJsonServer({ candidates: [{ content: { role: "model", parts: [{ text: "Hello" }] } }] }),
  ollama: () => startJsonServer({ message: { role: "assistant", content: "Hello" }, done: true }),
};

const API_KEY_VARIABLES = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_AUTH_TOKEN",
  "GOOGLE_API_KEY",
];

test.each(Object.keys(serverFactories))(
  "%s sends requests to baseUrl, without the API key from the environment",
  async (provider) => {
    for (const name of API_KEY_VARIABLES) vi.stubEnv(name, "secret");
    const { url, requests } = await serverFactories[provider]();
    const model = await initChatModel(`${provider}:llama3:8b`, { baseUrl: url, maxRetries: 0 });
    expect(model.model).toBe("llama3:8b");
    const { messages } = await createAgent({ model }).invoke({ messages: "hi" });
    expect(messages[1].text).toBe("Hello");
    expect(JSON.stringify([requests[0].url, requests[0].headers])).not.toContain("secret");
  },
);

test("createAgent accepts a model name, and validates it immediately", async () => {
  expect(() => createAgent({ model: "gpt-4.1" })).toThrow("provider:model");
  expect(() => createAgent({ model: "opnai:gpt-4.1" })).toThrow('Did you mean "openai"?');
  const { url } = await startModelServer("Hello");
  vi.stubEnv("OPENAI_BASE_URL", `${url}/v1`);
  vi.stubEnv("OPENAI_API_KEY", "none");
  expect(
    (await createAgent({ model: "openai:scripted" }).invoke({ messages: "hi" })).messages[1].text,
  ).toBe("Hello");
});

test("the error for a missing provider package gives the install command", async () => {
  const directory = createTempDirectory();
  const outfile = join(directory, "program.mjs");
  const contents = `import { initChatModel } from "./src/integrations/langchain/init-chat-model.ts";
    await initChatModel("ollama:llama3").catch((error) => console.log(error.message));`;
  const stdin = { contents, resolveDir: process.cwd() };
  await build({
    stdin,
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
  });
  const { stdout } = await promisify(execFile)(process.execPath, [outfile]);
  expect(stdout).toContain("Run: npm install @langchain/ollama");
});

test("a misspelled baseUrl is rejected, because the client would use its default URL", async () => {
  const { url } = await startModelServer();
  await expect(initChatModel("openai:llama3", { baseURL: url })).rejects.toThrow("Use baseUrl");
});
