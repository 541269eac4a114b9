import { once } from "node:events";
import { connect, createServer } from "node:net";
import { basename } from "node:path";
import { tool } from "@langchain/core/tools";
import { createAgent } from "edgewise/langchain";
import { describe, expect, onTestFinished, test } from "vitest";
import { startScriptedModel, weather } from "../integrations/langchain/fixtures.ts";
import { createToolCall } from "../integrations/model-server.ts";
import { createGate } from "../support/gate.ts";
import {
  compileBlockingGraph,
  compileChain,
  compileTwoSteps,
  createInterruptNode,
  createLogNode,
  withInput,
} from "./graphs.ts";
import { createClient, createThread, DATABASES, getRunStatus, waitUntil } from "./test-server.ts";

const question = { messages: [{ role: "user", content: "Weather in Oslo?" }] };
const getEventData = (events, name) =>
  events.filter(({ event }) => event === name).map(({ data }) => data);

async function createWeatherAgent() {
  const { model } = await startScriptedModel(
    "openai",
    { calls: [createToolCall("weather", { city: "Oslo" })] },
    "It is sunny in Oslo.",
  );
  return createAgent({ model, tools: [weather] });
}

/** Compiles a graph that streams numbers, yielding to the event loop after each. */
const compileCounter = (count, pad = "") =>
  compileChain({
    count: async (_state, { writer }) => {
      for (let number = 0; number < count; number++) {
        writer({ number, pad });
        await new Promise(setImmediate);
      }
    },
  });
const range = (count) => Array.from({ length: count }, (_, number) => number);

/** Starts a proxy that closes each connection after `bytes` bytes, in the middle of an event. */
async function startFlakyProxy(url, bytes) {
  const proxy = createServer((clientSocket) => {
    const serverSocket = connect(Number(new URL(url).port), "127.0.0.1");
    let remainingBytes = bytes;
    clientSocket
      .on("error", () => {})
      .on("close", () => serverSocket.destroy())
      .pipe(serverSocket);
    serverSocket
      .on("error", () => {})
      .on("data", (data) => {
        if (remainingBytes <= 0) return;
        clientSocket.write(data.subarray(0, remainingBytes));
        remainingBytes -= data.length;
        if (remainingBytes > 0) return;
        state.cuts++;
        clientSocket.end();
      });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const state = { url: `http://127.0.0.1:${proxy.address().port}`, cuts: 0 };
  return state;
}

describe.for(DATABASES)("streams on $name", ({ skip, startServer }) => {
  const it = test.skipIf(skip);

  describe("the run stream", () => {
    it("sends tokens, growing messages and tool events", async () => {
      const { client } = await startServer({ agent: await createWeatherAgent() });
      const streamMode = ["messages-tuple", "messages", "tools", "values"];
      const events = await Array.fromAsync(
        client.runs.stream(null, "agent", { input: question, streamMode }),
      );

      const tokens = getEventData(events, "messages").filter(
        ([{ type, content }]) => type === "ai" && content,
      );
      expect(tokens.map(([{ content }]) => content)).toEqual([
        "It ",
        "is ",
        "sunny ",
        "in ",
        "Oslo.",
      ]);
      expect(tokens[0][1].langgraph_node).toEqual(expect.any(String));
      const partialMessages = getEventData(events, "messages/partial").flat();
      expect(
        partialMessages.findLast(({ tool_calls }) => tool_calls.length).tool_calls,
      ).toMatchObject([{ name: "weather", args: { city: "Oslo" } }]);
      expect(partialMessages.at(-1).content).toBe("It is sunny in Oslo.");
      expect(getEventData(events, "tools").map(({ event }) => event)).toEqual([
        "on_tool_start",
        "on_tool_end",
      ]);
      expect(
        getEventData(events, "values")
          .at(-1)
          .messages.map(({ type }) => type),
      ).toEqual(["human", "ai", "tool", "ai"]);
    });

    it("sends LangChain's events beside other modes", async () => {
      const { client } = await startServer({ agent: await createWeatherAgent() });
      const streamMode = ["events", "messages-tuple"];
      const all = await Array.fromAsync(
        client.runs.stream(null, "agent", { input: question, streamMode }),
      );
      const events = getEventData(all, "events");
      const joinText = (chunks) =>
        chunks.flatMap(({ type, content }) => (type === "ai" ? content : [])).join("");
      const tokens = events.filter(({ event }) => event === "on_chat_model_stream");
      expect(joinText(tokens.map(({ data }) => data.chunk))).toBe("It is sunny in Oslo.");
      expect(joinText(getEventData(all, "messages").map(([chunk]) => chunk))).toBe(
        "It is sunny in Oslo.",
      );
      expect(events.find(({ event }) => event === "on_tool_end").name).toBe("weather");
      expect(events.at(-1)).toMatchObject({ event: "on_chain_end", run_id: all[0].data.run_id });
    });

    it("pauses, fails, limits and rolls back a run that sends LangChain's events", async () => {
      const { graph, waitUntilBlocked } = compileBlockingGraph();
      const broken = tool(() => Promise.reject(new Error("Broken.")), { name: "broken" });
      const steps = Object.fromEntries(range(30).map((step) => [`n${step}`, createLogNode(step)]));
      const { client } = await startServer({
        holding: graph,
        asking: compileChain({ ask: createInterruptNode("ok?"), use: () => broken.invoke("x") }),
        long: compileChain(steps).withConfig({ recursionLimit: 30 }),
      });
      const streamMode = ["events"];
      const run = (thread, name, payload) =>
        Array.fromAsync(
          client.runs.stream(thread, name, { ...payload, streamMode, ifNotExists: "create" }),
        );

      await run("a", "asking", withInput());
      expect((await client.threads.get("a")).status).toBe("interrupted");
      const failed = await run("a", "asking", { command: { resume: "yes" } });
      expect(getEventData(failed, "error")).toMatchObject([{ message: "Broken." }]);
      expect(JSON.stringify(failed)).toContain("on_tool_error");
      expect(JSON.stringify(failed)).not.toContain(basename(import.meta.filename));

      expect(getEventData(await run("b", "long", withInput()), "error")).toEqual([]);
      const short = await run("b", "long", { ...withInput(), config: { recursion_limit: 2 } });
      expect(getEventData(short, "error")).toMatchObject([{ error: "GraphRecursionError" }]);

      const rolledBackRun = run("c", "holding", withInput("hold"));
      await waitUntilBlocked();
      await client.runs.cancelMany({ threadId: "c", status: "all", action: "rollback" });
      await rolledBackRun;
      expect(await client.threads.getHistory("c")).toEqual([]);
    });

    it("sends tasks, checkpoints, steps and debug events", async () => {
      const { client } = await startServer({ agent: compileTwoSteps() });
      const streamMode = ["tasks", "checkpoints", "steps", "debug"];
      const events = await Array.fromAsync(
        client.runs.stream(null, "agent", { ...withInput(), streamMode }),
      );
      expect(getEventData(events, "tasks").map(({ name }) => name)).toEqual(["a", "a", "b", "b"]);
      expect(getEventData(events, "checkpoints").at(-1)).toMatchObject({
        values: { log: ["a", "b"] },
        next: [],
      });
      expect(getEventData(events, "steps").at(-1).routes).toEqual([
        { source: "b", target: "__end__", kind: "edge" },
      ]);
      expect(getEventData(events, "debug")).toHaveLength(8);
    });

    it("sends a subgraph's events only with streamSubgraphs, under its namespace", async () => {
      const { client } = await startServer({ agent: compileChain({ inner: compileTwoSteps() }) });
      const names = async (streamSubgraphs) =>
        (
          await Array.fromAsync(
            client.runs.stream(null, "agent", {
              ...withInput(),
              streamMode: "updates",
              streamSubgraphs,
            }),
          )
        )
          .slice(1, -1)
          .map(({ event }) => event.replace(/:.*/, ""));
      expect(await names(false)).toEqual(["updates"]);
      expect(await names(true)).toEqual(["updates|inner", "updates|inner", "updates"]);
    });

    it("resumes a dropped stream with no gap and no repeat", async () => {
      const { url } = await startServer({ agent: compileCounter(500) });
      const proxy = await startFlakyProxy(url, 3001);
      const stream = createClient(proxy.url).runs.stream(null, "agent", {
        ...withInput(),
        streamMode: "custom",
        reconnectDelayMs: () => 0,
      });
      const events = await Array.fromAsync(stream);
      expect(getEventData(events, "custom").map(({ number }) => number)).toEqual(range(500));
      expect(events).toHaveLength(502);
      expect(proxy.cuts).toBeGreaterThan(5);
    });

    it("replays a finished run, from its start or after any event", async () => {
      const { client } = await startServer({ agent: compileTwoSteps() });
      const thread = await createThread(client);
      const events = await Array.fromAsync(client.runs.stream(thread, "agent", withInput()));
      await client.runs.wait(thread, "agent", withInput("later"));
      const replayAfter = (lastEventId) =>
        Array.fromAsync(client.runs.joinStream(thread, events[0].data.run_id, { lastEventId }));
      expect(await replayAfter("-1")).toEqual(events);
      for (const [index, { id }] of events.entries())
        expect(await replayAfter(id)).toEqual(events.slice(index + 1));
    });

    it.for([
      ["size", { maxThreadEventBytes: 20_000 }],
      ["age", { eventLifetime: 1 }],
    ])("drops events past the limit on %s, and sends a gap event", async ([, limits]) => {
      const { client, runMaintenance } = await startServer(
        { agent: compileCounter(300, "x".repeat(1000)) },
        { limits },
      );
      const thread = await createThread(client);
      const { run_id } = await client.runs.create(thread, "agent", {
        ...withInput(),
        streamMode: "custom",
      });
      await client.runs.join(thread, run_id);
      const events = await waitUntil(async () => {
        runMaintenance();
        const replayed = await Array.fromAsync(client.runs.joinStream(thread, run_id));
        return replayed.length < 100 && replayed;
      });
      expect(getEventData(events, "gap")).not.toEqual([]);
      expect(events.at(-1).data.status).toBe("success");
    });

    it("finishes a run whose reader has stalled", async () => {
      const { client, url, runMaintenance } = await startServer(
        { agent: compileCounter(400, "x".repeat(100_000)) },
        { limits: { maxThreadEventBytes: 1_000_000 } },
      );
      const thread = await createThread(client);
      const body = JSON.stringify({ assistant_id: "agent", input: {}, stream_mode: "custom" });
      const socket = connect(Number(new URL(url).port), "127.0.0.1").pause();
      onTestFinished(() => void socket.destroy());
      socket.write(
        `POST /threads/${thread}/runs/stream HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
      );

      await waitUntil(
        async () => (await client.runs.list(thread, { status: "success" })).length === 1,
      );
      const [{ run_id }] = await client.runs.list(thread);
      await waitUntil(async () => {
        runMaintenance();
        return (await Array.fromAsync(client.runs.joinStream(thread, run_id))).length < 30;
      });
      const text = Buffer.concat(await socket.toArray()).toString();
      // If the server had buffered every event for this client, it would have sent 40 MB.
      expect(text.length).toBeLessThan(20_000_000);
      expect(text.match(/(?<=^event: )(gap|end)/gm).slice(-2)).toEqual(["gap", "end"]);
    });

    it("follows a thread across its runs", async () => {
      const { graph, waitUntilBlocked, release } = compileBlockingGraph();
      const { client } = await startServer({ agent: graph });
      const thread = await createThread(client);
      await client.runs.create(thread, "agent", withInput("hold"));
      await waitUntilBlocked();
      const last = await client.runs.create(thread, "agent", withInput("next"));
      const events = [];
      for await (const event of client.threads.joinStream(thread)) {
        release();
        events.push(event);
        if (event.data.status === "run_done" && event.data.run_id === last.run_id) break;
      }
      expect(getEventData(events, "values").map(({ log }) => log.at(-1))).toEqual([
        "hold",
        "first",
        "last",
        "next",
        "first",
        "last",
      ]);
    });
  });

  describe("the thread protocol", () => {
    const open = (client, ...args) => {
      const thread = client.threads.stream(...args.slice(0, -1), {
        assistantId: "agent",
        ...args.at(-1),
      });
      onTestFinished(() => thread.close());
      return thread;
    };

    it("streams messages and tool calls on a thread that the client names", async () => {
      const { client } = await startServer({ agent: await createWeatherAgent() });
      const thread = open(client, {});
      const [messages, calls] = [thread.messages, thread.toolCalls];
      await thread.run.start({ input: question });

      const texts = [];
      for await (const { text } of messages) {
        const tokens = [];
        for await (const token of text) tokens.push(token);
        texts.push(tokens);
      }
      expect(texts).toEqual([[], ["It ", "is ", "sunny ", "in ", "Oslo."]]);
      const [first] = await Array.fromAsync(calls);
      expect([first.name, await first.output]).toEqual(["weather", "Sunny in Oslo"]);
      expect((await thread.output).messages).toHaveLength(4);
    });

    it("pauses and resumes", async () => {
      const { client } = await startServer({
        agent: compileChain({ ask: createInterruptNode("ok?"), b: createLogNode("b") }),
      });
      const thread = open(client, {});
      await thread.run.start(withInput());
      await waitUntil(() => thread.interrupted);
      const [{ interruptId, payload, namespace }] = thread.interrupts;
      expect(payload).toBe("ok?");

      const { run_id } = (await client.runs.list(thread.threadId))[0];
      await thread.input.respond({ namespace, interrupt_id: interruptId, response: "yes" });
      const [resumed] = await client.runs.list(thread.threadId);
      expect(resumed.run_id).not.toBe(run_id);
      await client.runs.join(thread.threadId, resumed.run_id);
      expect((await thread.state.get({ namespace: [] })).values).toEqual({ log: ["ok? yes", "b"] });
    });

    it("shows subgraphs, lists checkpoints and forks", async () => {
      const { client } = await startServer({
        agent: compileChain({ inner: compileTwoSteps(), c: createLogNode("c") }),
      });
      const thread = open(client, {});
      const { subgraphs } = thread;
      await thread.run.start(withInput());
      expect((await Array.fromAsync(subgraphs)).map(({ name }) => name)).toEqual(["inner"]);

      const { checkpoints } = await thread.state.listCheckpoints({ limit: 2 });
      const { run_id } = await thread.state.fork({
        checkpoint_id: checkpoints[1].id,
        input: { log: ["fork"] },
      });
      expect((await client.runs.join(thread.threadId, run_id)).log).toEqual([
        "a",
        "b",
        "fork",
        "a",
        "b",
        "c",
      ]);
    });

    it("sends each checkpoint before its state, which is how clients pair them", async () => {
      const { client } = await startServer({ agent: compileTwoSteps() });
      const thread = open(client, {});
      const events = await thread.subscribe({ channels: ["checkpoints", "values"] });
      await thread.run.start(withInput());
      const received = (await Array.fromAsync(events)).map(
        ({ params: { data } }) => data.step ?? data.log,
      );
      expect(received).toEqual([0, [], 1, ["a"], 2, ["a", "b"]]);
    });

    it("ends a message whose model fails halfway", async () => {
      const { model } = await startScriptedModel("openai", {
        text: "one two three four five six",
        halfway: "cut",
      });
      const { client } = await startServer({ agent: createAgent({ model, tools: [] }) });
      const thread = open(client, {});
      const events = await thread.subscribe({ channels: ["messages"] });
      await thread.run.start({ input: question });
      expect(
        (await Array.fromAsync(events)).slice(-2).map(({ params }) => params.data.event),
      ).toEqual(["content-block-delta", "error"]);
    });

    it("gives a late subscriber the latest run, and not the ones before", async () => {
      const { client } = await startServer({ agent: compileTwoSteps() });
      await client.runs.wait("t", "agent", { ...withInput("old"), ifNotExists: "create" });
      const thread = open(client, "t", {});
      await thread.run.start(withInput("new"));
      expect(await thread.output).toEqual({ log: ["old", "a", "b", "new", "a", "b"] });
    });

    it("resumes a dropped stream with no gap and no repeat", async () => {
      const halfway = createGate();
      const count = async (_state, { writer }) => {
        for (const number of range(20)) {
          if (number === 10) await halfway.opened;
          writer(number);
        }
      };
      const { client } = await startServer({ agent: compileChain({ count }) });
      const connections = [];
      const abortableFetch = (url, init) => {
        connections.push(new AbortController());
        return fetch(url, {
          ...init,
          signal: AbortSignal.any([init.signal, connections.at(-1).signal]),
        });
      };
      const thread = open(client, { fetch: abortableFetch, reconnectDelayMs: () => 20 });
      const events = await thread.subscribe({ channels: ["custom"] });
      const { run_id } = await thread.run.start(withInput());

      const numbers = [];
      for await (const { params } of events) {
        if (numbers.push(params.data.payload) === 20) break;
        if (numbers.length !== 10) continue;
        for (const connection of connections) connection.abort(new TypeError("terminated"));
        halfway.open();
        await waitUntil(
          async () =>
            (await getRunStatus(client, { thread_id: thread.threadId, run_id })) === "success",
        );
      }
      expect(numbers).toEqual(range(20));
    });
  });
});
