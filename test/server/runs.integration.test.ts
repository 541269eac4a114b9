import { END, interrupt, START, StateGraph } from "edgewise";
import { describe, expect, test } from "vitest";
import { createGate } from "../support/gate.ts";
import {
  compileBlockingGraph,
  compileChain,
  compileTwoSteps,
  createInterruptNode,
  createLogNode,
  LogState,
  withInput,
} from "./graphs.ts";
import { createThread, DATABASES, getLog, getRunStatus, waitUntil } from "./test-server.ts";

describe.for(DATABASES)("runs on $name", ({ skip, startServer }) => {
  const it = test.skipIf(skip);

  it("streams a run's values, between its metadata and its end", async () => {
    const { client } = await startServer({ agent: compileTwoSteps() });
    const thread = await createThread(client);
    let run = { run_id: "" };
    const events = await Array.fromAsync(
      client.runs.stream(thread, "agent", {
        ...withInput("in"),
        onRunCreated: (created) => (run = created),
      }),
    );
    expect(events.map(({ event, data }) => [event, data])).toEqual([
      ["metadata", { ...run, attempt: 1 }],
      ["values", { log: ["in"] }],
      ["values", { log: ["in", "a"] }],
      ["values", { log: ["in", "a", "b"] }],
      ["end", { run_id: run.run_id, status: "success" }],
    ]);
    expect((await client.threads.get(thread)).status).toBe("idle");
  });

  it("waits, runs in the background, joins, lists and deletes", async () => {
    const { client } = await startServer({ agent: compileTwoSteps() });
    const thread = await createThread(client);
    expect(await client.runs.wait(thread, "agent", withInput("1"))).toEqual({
      log: ["1", "a", "b"],
    });
    const run = await client.runs.create(thread, "agent", {
      ...withInput("2"),
      metadata: { why: "test" },
    });
    expect(run).toMatchObject({
      status: "pending",
      metadata: { why: "test" },
      multitask_strategy: "enqueue",
    });
    expect((await client.runs.join(thread, run.run_id)).log).toEqual([
      "1",
      "a",
      "b",
      "2",
      "a",
      "b",
    ]);

    const [newest, oldest] = await client.runs.list(thread);
    expect([newest.run_id, newest.status]).toEqual([run.run_id, "success"]);
    expect((await client.runs.join(thread, oldest.run_id)).log).toEqual(["1", "a", "b"]);
    await client.runs.delete(thread, run.run_id);
    expect(await client.runs.list(thread, { select: ["run_id"] })).toEqual([
      { run_id: oldest.run_id },
    ]);
  });

  it("runs without a thread, and lists none for it", async () => {
    const { client } = await startServer({ agent: compileTwoSteps() });
    expect(await client.runs.wait(null, "agent", withInput("w"))).toEqual({ log: ["w", "a", "b"] });
    const events = await Array.fromAsync(
      client.runs.stream(null, "agent", { ...withInput("s"), streamMode: "updates" }),
    );
    expect(events.filter(({ event }) => event === "updates").map(({ data }) => data)).toEqual([
      { a: { log: ["a"] } },
      { b: { log: ["b"] } },
    ]);
    const [one, two] = await client.runs.createBatch(
      ["1", "2"].map((word) => ({ assistantId: "agent", ...withInput(word) })),
    );
    expect(
      (await Array.fromAsync(client.runs.joinStream(null, one.run_id))).at(-2).data.log,
    ).toEqual(["1", "a", "b"]);
    expect((await client.runs.join(two.thread_id, two.run_id)).log).toEqual(["2", "a", "b"]);
    expect(await client.threads.search()).toEqual([]);
  });

  it("creates a thread for a run only with ifNotExists", async () => {
    const { client } = await startServer({ agent: compileTwoSteps() });
    await expect(client.runs.create("new", "agent", withInput())).rejects.toMatchObject({
      status: 404,
    });
    expect(
      await client.runs.wait("new", "agent", { ...withInput(), ifNotExists: "create" }),
    ).toEqual({
      log: ["a", "b"],
    });
  });

  it("passes the run's config, context and ids to nodes", async () => {
    const look = (_state, { configurable, context, metadata, tags }) => ({
      log: [
        {
          configurable: Object.fromEntries(Object.entries(configurable)),
          context,
          why: metadata.why,
          tags,
        },
      ],
    });
    const { client } = await startServer({ agent: compileChain({ look }) });
    const thread_id = await createThread(client);
    const config = { tags: ["t"], configurable: { model: "m" } };
    const { log } = await client.runs.wait(thread_id, "agent", {
      ...withInput(),
      config,
      context: { tone: "dry" },
      metadata: { why: "w" },
    });
    expect(log).toMatchObject([
      {
        configurable: { model: "m", thread_id, graph_id: "agent" },
        context: { tone: "dry" },
        why: "w",
        tags: ["t"],
      },
    ]);
  });

  it("reports a failure on every route, and continues from the failed node", async () => {
    let isBroken = true;
    const flaky = () => {
      if (isBroken) throw new RangeError("Out of range.");
      return { log: ["recovered"] };
    };
    const { client } = await startServer({ agent: compileChain({ a: createLogNode("a"), flaky }) });
    const thread = await createThread(client);
    const events = await Array.fromAsync(client.runs.stream(thread, "agent", withInput()));
    expect(events.at(-2)).toMatchObject({
      event: "error",
      data: { error: "RangeError", message: "Out of range." },
    });
    await expect(client.runs.wait(thread, "agent")).rejects.toThrow("RangeError: Out of range.");
    expect(await client.threads.get(thread)).toMatchObject({
      status: "error",
      error: { error: "RangeError" },
    });
    expect(await client.runs.list(thread, { status: "error" })).toHaveLength(2);

    isBroken = false;
    expect(await client.runs.wait(thread, "agent")).toEqual({ log: ["a", "recovered"] });
    expect(await client.threads.get(thread)).toMatchObject({ status: "idle", error: null });
  });

  it("names an unknown input key, and leaves the thread unchanged", async () => {
    const { client } = await startServer({ agent: compileTwoSteps() });
    const thread = await createThread(client);
    await expect(client.runs.wait(thread, "agent", { input: { lgo: [] } })).rejects.toThrow(
      /"lgo".*"log"/s,
    );
    expect(await client.threads.getHistory(thread)).toEqual([]);
  });

  it("starts a delayed run when it is due, after later ones", async () => {
    const { client } = await startServer({ agent: compileChain({ a: () => ({}) }) });
    const thread = await createThread(client);
    const never = await client.runs.create(thread, "agent", {
      ...withInput("never"),
      afterSeconds: 3600,
    });
    const soon = await client.runs.create(thread, "agent", {
      ...withInput("soon"),
      afterSeconds: 0.05,
    });
    expect(await client.runs.join(thread, soon.run_id)).toEqual({ log: ["soon"] });
    expect(await getRunStatus(client, never)).toBe("pending");
  });

  describe("interrupts", () => {
    const compileTwoInterrupts = () =>
      compileChain({ one: createInterruptNode("one?"), two: createInterruptNode("two?") });

    it("pauses, reports the interrupt on every route, and resumes", async () => {
      const { client } = await startServer({ agent: compileTwoInterrupts() });
      const thread = await createThread(client);
      const events = await Array.fromAsync(
        client.runs.stream(thread, "agent", { ...withInput(), streamMode: ["values", "updates"] }),
      );
      const expectedInterrupt = { id: expect.any(String), value: "one?" };
      const interruptEvents = events
        .filter(({ data }) => data.__interrupt__)
        .map(({ event, data }) => [event, data.__interrupt__]);
      expect(Object.fromEntries(interruptEvents)).toEqual({
        values: [expectedInterrupt],
        updates: [expectedInterrupt],
      });
      expect(events.at(-1).data.status).toBe("success");
      const { status, interrupts } = await client.threads.get(thread);
      expect([status, Object.values(interrupts)]).toEqual(["interrupted", [[expectedInterrupt]]]);

      const second = await client.runs.wait(thread, "agent", { command: { resume: "yes" } });
      expect(second).toMatchObject({ log: ["one? yes"], __interrupt__: [{ value: "two?" }] });
      expect(await client.runs.wait(thread, "agent", { command: { resume: false } })).toEqual({
        log: ["one? yes", "two? false"],
      });
      await expect(client.runs.wait(thread, "agent", { command: { resume: 1 } })).rejects.toThrow(
        /no pending interrupt/,
      );
    });

    it("accepts the same resume value again after its node has failed", async () => {
      let attemptCount = 0;
      const pay = () => {
        const resumeValue = interrupt("Pay?");
        if (++attemptCount === 1) throw new Error("503");
        return { log: [resumeValue] };
      };
      const { client } = await startServer({ agent: compileChain({ pay }) });
      const thread = await createThread(client);
      const resume = (value) => client.runs.wait(thread, "agent", { command: { resume: value } });
      await client.runs.wait(thread, "agent", withInput());
      await expect(resume("yes")).rejects.toThrow("503");
      await expect(resume("no")).rejects.toMatchObject({ status: 409 });
      expect(await resume("yes")).toEqual({ log: ["yes"] });
    });

    it("never applies a queued resume value to a later interrupt", async () => {
      const { client } = await startServer({ agent: compileTwoInterrupts() });
      const thread = await createThread(client);
      await client.runs.wait(thread, "agent", withInput());
      const late = await client.runs.create(thread, "agent", {
        command: { resume: "again" },
        afterSeconds: 1,
      });
      await client.runs.wait(thread, "agent", { command: { resume: "yes" } });

      expect(await client.runs.join(thread, late.run_id)).toMatchObject({
        __error__: { error: "InvalidResumeError" },
      });
      expect(await client.threads.getState(thread)).toMatchObject({
        values: { log: ["one? yes"] },
        interrupts: [{ value: "two?" }],
      });
      expect((await client.threads.get(thread)).status).toBe("interrupted");
    });

    it("applies only one of several concurrent resume values", async () => {
      const { opened, open } = createGate();
      const one = async () => {
        const resumeValue = interrupt("one?");
        await opened;
        return { log: [resumeValue] };
      };
      const { client } = await startServer({
        agent: compileChain({ one, two: createInterruptNode("two?") }),
      });
      const thread = await createThread(client);
      await client.runs.wait(thread, "agent", withInput());
      const attempts = await Promise.allSettled(
        [1, 2, 3, 4].map(() => client.runs.create(thread, "agent", { command: { resume: "yes" } })),
      );
      open();
      for (const { value } of attempts) if (value) await client.runs.join(thread, value.run_id);
      expect(await client.threads.getState(thread)).toMatchObject({
        values: { log: ["yes"] },
        next: ["two"],
      });
    });

    it("requires ids when several interrupts are open", async () => {
      const builder = new StateGraph(LogState)
        .addNode("x", createInterruptNode("x?"))
        .addNode("y", createInterruptNode("y?"));
      for (const node of ["x", "y"]) builder.addEdge(START, node).addEdge(node, END);
      const { client } = await startServer({ agent: builder.compile() });
      const thread = await createThread(client);
      const {
        __interrupt__: [x, y],
      } = await client.runs.wait(thread, "agent", withInput());
      await expect(client.runs.wait(thread, "agent", { command: { resume: 1 } })).rejects.toThrow(
        x.id,
      );
      expect(
        await client.runs.wait(thread, "agent", { command: { resume: { [x.id]: 1, [y.id]: 2 } } }),
      ).toEqual({ log: ["x? 1", "y? 2"] });
    });

    it("stops at a breakpoint, and applies a command's update", async () => {
      const { client } = await startServer({ agent: compileTwoSteps() });
      const thread = await createThread(client);
      expect(
        await client.runs.wait(thread, "agent", { ...withInput(), interruptBefore: ["b"] }),
      ).toEqual({ log: ["a"], __interrupt__: [] });
      expect((await client.threads.get(thread)).status).toBe("interrupted");
      expect(
        await client.runs.wait(thread, "agent", { command: { update: { log: ["edit"] } } }),
      ).toEqual({ log: ["a", "edit", "b"] });
    });
  });

  describe("a busy thread", () => {
    async function createBusyThread() {
      const { graph, waitUntilBlocked, release } = compileBlockingGraph();
      const { client } = await startServer({ agent: graph });
      const thread = await createThread(client);
      await client.runs.wait(thread, "agent", withInput("before"));
      const first = await client.runs.create(thread, "agent", withInput("hold"));
      await waitUntilBlocked();
      return { client, thread, first, release };
    }
    const before = ["before", "first", "last"];

    it("queues runs in order by default", async () => {
      const { client, thread, first, release } = await createBusyThread();
      await client.runs.create(thread, "agent", withInput("2"));
      const third = await client.runs.create(thread, "agent", withInput("3"));
      expect([await getRunStatus(client, first), await getRunStatus(client, third)]).toEqual([
        "running",
        "pending",
      ]);
      expect((await client.threads.get(thread)).status).toBe("busy");
      release();
      expect((await client.runs.join(thread, third.run_id)).log).toEqual(
        ["before", "hold", "2", "3"].flatMap((word) => [word, "first", "last"]),
      );
    });

    it("rejects a state update, and a run whose strategy is reject", async () => {
      const { client, thread } = await createBusyThread();
      await expect(
        client.runs.create(thread, "agent", { ...withInput(), multitaskStrategy: "reject" }),
      ).rejects.toMatchObject({ status: 409 });
      await expect(
        client.threads.updateState(thread, { values: { log: [] } }),
      ).rejects.toMatchObject({ status: 409 });
    });

    it("keeps the earlier run's steps with interrupt", async () => {
      const { client, thread, first } = await createBusyThread();
      const queued = await client.runs.create(thread, "agent", withInput("queued"));
      const { log } = await client.runs.wait(thread, "agent", {
        ...withInput("new"),
        multitaskStrategy: "interrupt",
      });
      expect(log).toEqual([...before, "hold", "first", "new", "first", "last"]);
      expect([await getRunStatus(client, first), await getRunStatus(client, queued)]).toEqual([
        "interrupted",
        "interrupted",
      ]);
    });

    it("removes all data of the earlier run with rollback", async () => {
      const { client, thread, first } = await createBusyThread();
      const { log } = await client.runs.wait(thread, "agent", {
        ...withInput("new"),
        multitaskStrategy: "rollback",
      });
      expect(log).toEqual([...before, "new", "first", "last"]);
      await expect(getRunStatus(client, first)).rejects.toMatchObject({ status: 404 });
      expect(JSON.stringify(await client.threads.getHistory(thread, { limit: 100 }))).not.toContain(
        first.run_id,
      );
    });

    it("cancels a run, ends its stream, and starts the next run", async () => {
      const { client, thread, first } = await createBusyThread();
      const events = Array.fromAsync(client.runs.joinStream(thread, first.run_id));
      const next = await client.runs.create(thread, "agent", withInput("next"));
      await client.runs.cancel(thread, first.run_id, true);
      expect(await getRunStatus(client, first)).toBe("interrupted");
      expect((await events).at(-1)).toMatchObject({
        event: "end",
        data: { status: "interrupted" },
      });
      expect((await client.runs.join(thread, next.run_id)).log.slice(3)).toEqual([
        "hold",
        "first",
        "next",
        "first",
        "last",
      ]);
      expect((await client.threads.get(thread)).status).toBe("idle");
    });

    it("cancels many, and rolls back", async () => {
      const { client, thread } = await createBusyThread();
      await client.runs.create(thread, "agent", withInput("queued"));
      await client.runs.cancelMany({ threadId: thread, status: "all", action: "rollback" });
      await waitUntil(async () => (await client.runs.list(thread)).length === 1);
      expect(await getLog(client, thread)).toEqual(before);
    });

    it("is deleted with its runs, and its id can be reused", async () => {
      const { client, thread, first } = await createBusyThread();
      const events = client.runs.joinStream(thread, first.run_id);
      await events.next();
      await client.threads.delete(thread);
      expect((await Array.fromAsync(events)).at(-1).event).toBe("end");
      await client.threads.create({ threadId: thread });
      expect(await client.runs.list(thread)).toEqual([]);
      expect(
        (await Array.fromAsync(client.runs.stream(thread, "agent", withInput()))).at(-2).data,
      ).toEqual({
        log: ["first", "last"],
      });
    });
  });

  it("cancels a run when its client disconnects, only with onDisconnect: cancel", async () => {
    const { graph, waitUntilBlocked, release } = compileBlockingGraph();
    const { client } = await startServer({ agent: graph });
    const startAndDisconnect = async (onDisconnect, count) => {
      const abortController = new AbortController();
      const stream = client.runs.stream(await createThread(client), "agent", {
        ...withInput("hold"),
        onDisconnect,
        signal: abortController.signal,
      });
      const { value } = await stream.next();
      await waitUntilBlocked(count);
      abortController.abort();
      return value.data;
    };
    const [continued, cancelled] = [
      await startAndDisconnect(undefined, 1),
      await startAndDisconnect("cancel", 2),
    ];
    await waitUntil(async () => (await getRunStatus(client, cancelled)) === "interrupted");
    release();
    expect((await client.runs.join(continued.thread_id, continued.run_id)).log).toContain("last");
  });
});
