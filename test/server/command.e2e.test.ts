import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { createWorkspace, getFixturePath, withName } from "./processes.ts";
import { createClient, getLog, getRunStatus, waitUntil } from "./test-server.ts";

vi.setConfig({ testTimeout: 120_000 });

test("edgewise dev reports a failed run with its source line", async () => {
  const { run, waitUntilReady } = createWorkspace();
  const { output } = await waitUntilReady(
    run(["dev", getFixturePath("failing.ts"), "--port", "0"]),
  );
  const client = createClient(output.stdout.match(/http:\S+/)[0]);
  await client.runs.wait("t", "graph", { input: {}, ifNotExists: "create", raiseError: false });
  await waitUntil(() => output.stderr.includes("failing.ts:"));
  expect(output.stderr).toMatch(
    /^error: Node "fail" of "graph" failed with RangeError\..*"t"\.\n.*failing\.ts:5 +throw new/,
  );
});

describe("edgewise serve", () => {
  test("does not leak a deleted thread's data when its id is reused", async () => {
    const { serve, run, unblockSteps } = createWorkspace();
    const { url, client } = await serve();
    unblockSteps("a", "b", "c");
    await client.runs.wait("t", "stepped", withName("old"));
    expect(await run(["threads", "delete", "t"]).exited).toBe(0);

    // The hooks subscribe before they start a thread's first run.
    const body = JSON.stringify({ channels: ["values"] });
    const events = await fetch(`${url}/threads/t/stream/events`, { method: "POST", body });
    const { log } = await client.runs.wait("t", "stepped", withName("new"));
    expect(log).toEqual(["new:a", "new:b", "new:c"]);
    let text = "";
    for await (const part of events.body.pipeThrough(new TextDecoderStream())) {
      text += part;
      if (text.includes("new:c")) break;
    }
    expect([text.includes("new:c"), text.includes('"old')]).toEqual([true, false]);
  });

  test("prints its URL and database, and logs no state", async () => {
    const { serve, unblockSteps, directory } = createWorkspace();
    const { output, url, client, getLogs, kill } = await serve();
    expect(output.stdout.split("\n")).toEqual([
      `Serving "asking", "crashing", "logging", "stepped" at ${url}`,
      `Threads are stored in SQLite, at ${join(".edgewise", "threads.db")}.`,
      'That replaces the checkpointer compiled into "stepped".',
      "",
    ]);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:[1-9]/);
    expect(existsSync(join(directory, ".edgewise/threads.db"))).toBe(true);
    expect(await (await fetch(`${url}/ok`)).json()).toEqual({ ok: true });

    unblockSteps("a", "b", "c");
    await client.runs.wait("t", "stepped", withName("secret"));
    expect(await kill("SIGTERM")).toBe(0);
    expect(getLogs().find(({ event }) => event === "run.ended")).toMatchObject({
      time: expect.any(String),
      thread_id: "t",
      status: "success",
    });
    expect(output.stderr).not.toContain("secret");
  });

  test("reads graphs and auth from langgraph.json, and a key from the environment", async () => {
    const { serve, directory } = createWorkspace();
    const config = {
      graphs: { agent: `${getFixturePath("graphs.ts")}:logging` },
      auth: { path: `${getFixturePath("auth.ts")}:sdk` },
    };
    writeFileSync(join(directory, "langgraph.json"), JSON.stringify(config));
    const { url } = await serve([], { file: "langgraph.json", env: { EDGEWISE_API_KEY: "key" } });
    const countAssistants = (options) => createClient(url, options).assistants.count();
    const defaultHeaders = { "x-user": "ann" };

    await expect(countAssistants({ defaultHeaders })).rejects.toThrow("INVALID_API_KEY");
    await expect(countAssistants({ apiKey: "key" })).rejects.toThrow(/401.*Who are you/);
    expect(await countAssistants({ apiKey: "key", defaultHeaders })).toBe(1);
  });

  test.for([
    [["serve", "--port", "0", "--host", "0.0.0.0"], "has no auth"],
    [["serve", "--port", "0", "--auth", `${getFixturePath("auth.ts")}:withRules`], ".on() rules"],
    [["serve", "--port", "0", "--limit", "maxStep=5"], 'Did you mean "maxSteps"'],
    [["serve", "--port", "0", "--concurrency", "0"], "require Postgres"],
    [["worker"], "shares a Postgres database"],
  ])("refuses %j", async ([[command, ...flags], message]) => {
    const { exited, output } = createWorkspace().run([
      command,
      getFixturePath("graphs.ts"),
      ...flags,
    ]);
    expect(await exited).toBe(2);
    expect(output).toEqual({ stdout: "", stderr: expect.stringContaining(message) });
  });
});

describe.concurrent("after a kill", () => {
  test("each accepted run continues from its last step, and its stream resumes", async ({
    onTestFinished,
  }) => {
    const { serve, unblockSteps, waitForStep, getStartedSteps } = createWorkspace(onTestFinished);
    const first = await serve();
    let { url } = first;
    const client = createClient(url, {
      onRequest: async (target, init) => {
        await waitUntil(() => url);
        target.port = new URL(url).port;
        return init;
      },
    });
    unblockSteps("a");
    const events = Array.fromAsync(
      client.runs.stream(
        "t",
        "stepped",
        withName("1", { streamMode: "updates", reconnectDelayMs: () => 50 }),
      ),
    );
    await waitForStep("1:b");
    const queued = await client.runs.create("t", "stepped", withName("2"));
    url = undefined;
    await first.kill();

    unblockSteps("b", "c");
    ({ url } = await serve());
    expect((await client.runs.join("t", queued.run_id)).log).toEqual([
      "1:a",
      "1:b",
      "1:c",
      "2:a",
      "2:b",
      "2:c",
    ]);
    expect(getStartedSteps()).toEqual(["1:a", "1:b", "1:b", "1:c", "2:a", "2:b", "2:c"]);
    expect(
      (await events).flatMap(({ event, data }) => (event === "updates" ? Object.keys(data) : [])),
    ).toEqual(["a", "b", "c"]);
  });

  test("a resume value in flight is applied once, and not to the next interrupt", async ({
    onTestFinished,
  }) => {
    const { serve, unblockSteps, waitForStep } = createWorkspace(onTestFinished);
    const first = await serve();
    await first.client.runs.wait("t", "asking", withName("1"));
    const { run_id } = await first.client.runs.create("t", "asking", {
      command: { resume: "yes" },
    });
    await waitForStep("1:a");
    await first.kill();

    unblockSteps("a");
    const { client } = await serve();
    expect(await client.runs.join("t", run_id)).toMatchObject({
      log: ["yes"],
      __interrupt__: [{ value: "second?" }],
    });
  });

  test("a run that keeps crashing its process fails, and other runs still succeed", async ({
    onTestFinished,
  }) => {
    const { serve, run, unblockSteps, waitForStep } = createWorkspace(onTestFinished);
    const limit = ["--limit", "maxCrashes=4"];
    const first = await serve(limit);
    const crashingRun = await first.client.runs.create("bad", "crashing", withName("x"));
    const healthyRun = await first.client.runs.create("good", "stepped", withName("1"));
    await waitForStep("1:a");
    unblockSteps("crash");
    expect(await first.exited).toBe("SIGKILL");

    for (let crashes = 1; crashes < 4; crashes++) {
      // The healthy run is in flight for the first two crashes.
      if (crashes === 2) unblockSteps("a", "b", "c");
      expect(
        await run(["serve", getFixturePath("graphs.ts"), "--port", "0", ...limit]).exited,
      ).toBe("SIGKILL");
    }
    const { client } = await serve(limit);
    expect(await client.runs.join("bad", crashingRun.run_id)).toMatchObject({
      __error__: { code: "RUN_KEEPS_CRASHING" },
    });
    expect((await client.runs.join("good", healthyRun.run_id)).log).toEqual(["1:a", "1:b", "1:c"]);
  });
});

describe.concurrent("on SIGTERM", () => {
  test("a step ends, the next does not start, and no step runs twice", async ({
    onTestFinished,
  }) => {
    const { serve, unblockSteps, waitForStep, getStartedSteps } = createWorkspace(onTestFinished);
    const first = await serve();
    const run = await first.client.runs.create("t", "stepped", withName("1"));
    await waitForStep("1:a");
    const exited = first.kill("SIGTERM");
    await waitUntil(async () => (await fetch(`${first.url}/ok`)).status === 503);
    unblockSteps("a", "b", "c");
    expect(await exited).toBe(0);
    expect(getStartedSteps()).toEqual(["1:a"]);

    const { client } = await serve();
    await client.runs.join("t", run.run_id);
    expect(getStartedSteps()).toEqual(["1:a", "1:b", "1:c"]);
    expect(await getLog(client, "t")).toEqual(getStartedSteps());
  });

  test("a step that exceeds the timeout runs again after a restart", async ({ onTestFinished }) => {
    const { serve, unblockSteps, waitForStep } = createWorkspace(onTestFinished);
    const first = await serve(["--shutdown-timeout", "0"]);
    const run = await first.client.runs.create("t", "stepped", withName("1"));
    await waitForStep("1:a");
    expect(await first.kill("SIGTERM")).toBe(0);

    unblockSteps("a", "b", "c");
    const { client } = await serve();
    await client.runs.join("t", run.run_id);
    expect(await getRunStatus(client, run)).toBe("success");
  });
});
