import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { propagation } from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { entrypoint } from "edgewise/langgraph";
import { SqliteSaver } from "edgewise/sqlite";
import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { enableContextManager, recordSpans } from "../integrations/otel/span-recorder.ts";
import { createTempDirectory } from "../support/temp-directory.ts";
import {
  compileBlockingGraph,
  compileChain,
  createInterruptNode,
  createLogNode,
  withInput,
} from "./graphs.ts";
import { createClient, createThread, getRunStatus, startServer, waitUntil } from "./test-server.ts";

test("the handler mounts under a path of a Hono app, and detects a disconnect", async () => {
  const { graph, waitUntilBlocked } = compileBlockingGraph();
  const { server } = await startServer({ agent: graph }, { basePath: "/api" });
  const app = new Hono().all("/api/*", (context) => server.fetch(context.req.raw));
  const host = serve({
    fetch: app.fetch,
    port: 0,
    hostname: "127.0.0.1",
    overrideGlobalObjects: false,
  });
  onTestFinished(() => host.close().closeAllConnections());
  await once(host, "listening");
  const client = createClient(`http://127.0.0.1:${host.address().port}/api`);

  expect(
    (await Array.fromAsync(client.runs.stream(null, "agent", withInput()))).at(-2).data,
  ).toEqual({
    log: ["first", "last"],
  });
  const abortController = new AbortController();
  const { value } = await client.runs
    .stream(await createThread(client), "agent", {
      ...withInput("hold"),
      onDisconnect: "cancel",
      signal: abortController.signal,
    })
    .next();
  await waitUntilBlocked();
  abortController.abort();
  await waitUntil(async () => (await getRunStatus(client, value.data)) === "interrupted");
});

test("an entrypoint accepts and streams plain values", async () => {
  const { client } = await startServer({
    double: entrypoint("double", async (number) => number * 2),
  });
  const events = await Array.fromAsync(
    client.runs.stream(null, "double", { input: 2, streamMode: ["updates", "values"] }),
  );
  expect(events.slice(1, -1).map(({ data }) => data)).toEqual([{ double: 4 }, 4]);
});

test("a closed server responds with 503", async () => {
  const { server, url } = await startServer({});
  await server.close();
  for (const path of ["/ok", "/info"])
    expect((await server.fetch(new Request(url + path))).status).toBe(503);
});

test("setGraphs keeps existing threads, and /info reports load errors until then", async () => {
  const { server, client, url } = await startServer({
    agent: compileChain({ a: createLogNode("old") }),
  });
  const fetchInfo = async () => (await fetch(`${url}/info`)).json();
  const thread = await createThread(client);
  const { revision } = await fetchInfo();
  server.setFaults([{ message: "Broken.", stack: "at somewhere" }]);
  expect((await fetchInfo()).faults).toEqual([{ message: "Broken." }]);
  await client.runs.wait(thread, "agent", withInput());

  server.setGraphs({ agent: compileChain({ a: createLogNode("new") }) });
  expect(await fetchInfo()).toMatchObject({ revision: revision + 2, faults: [] });
  expect(await client.runs.wait(thread, "agent", withInput())).toEqual({ log: ["old", "new"] });
});

test("a thread that a program saved in the database can be read and resumed", async () => {
  const database = join(createTempDirectory(), "shared.db");
  const checkpointer = SqliteSaver.fromConnString(database);
  const graph = compileChain({ ask: createInterruptNode("ok?") }, { checkpointer });
  await graph.invoke({}, { configurable: { thread_id: "t" } });
  await checkpointer.end();

  const { client } = await startServer({ agent: graph }, { database });
  expect((await client.threads.get("t")).status).toBe("interrupted");
  expect(await client.runs.wait("t", "agent", { command: { resume: "yes" } })).toEqual({
    log: ["ok? yes"],
  });
});

test("the inspector's files are served only from its directory, and require the API key", async () => {
  const inspector = join(createTempDirectory(), "page");
  mkdirSync(join(inspector, "assets"), { recursive: true });
  writeFileSync(join(inspector, "index.html"), "<p>Hello</p>");
  writeFileSync(join(inspector, "../outside.txt"), "private");
  const { url } = await startServer({}, { inspector, apiKey: "key" });
  const headers = { "x-api-key": "key" };

  expect((await fetch(url)).headers.get("www-authenticate")).toMatch(/^Basic/);
  expect(await (await fetch(url, { headers })).text()).toBe("<p>Hello</p>");
  expect((await fetch(`${url}/assets/..%2F..%2Foutside.txt`, { headers })).status).toBe(404);
});

test("a run's spans join the trace of the request that created it, even after queueing", async () => {
  const { getSpans } = recordSpans();
  enableContextManager();
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  const { graph, waitUntilBlocked, release } = compileBlockingGraph();
  const { url } = await startServer({ agent: graph });
  const create = (digit, word) =>
    createClient(url, {
      defaultHeaders: { traceparent: `00-${digit.repeat(32)}-${digit.repeat(16)}-01` },
    }).runs.create("t", "agent", { ...withInput(word), ifNotExists: "create" });
  await create("1", "hold");
  const { run_id } = await create("2", "next");
  await waitUntilBlocked();
  release();
  await createClient(url).runs.join("t", run_id);

  const names = ["node first", "node hold", "node last", "graph agent"];
  expect(getSpans().map((span) => `${span.spanContext().traceId[0]} ${span.name}`)).toEqual(
    ["1", "2"].flatMap((digit) => names.map((name) => `${digit} ${name}`)),
  );
});
