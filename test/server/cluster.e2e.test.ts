import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { type Cluster, isInitdbMissing, startCluster } from "../support/postgres.ts";
import { createWorkspace, getFixturePath, withName } from "./processes.ts";
import { createClient, getLog, getRunStatus, waitUntil } from "./test-server.ts";

vi.setConfig({ testTimeout: 120_000 });

describe.skipIf(isInitdbMissing)("two servers and two workers on Postgres", () => {
  let postgres: Cluster;
  beforeAll(async () => {
    postgres = await startCluster({ max_connections: "300" });
  });
  afterAll(() => postgres.close());

  /** All processes start at once on an empty database, so they also race to create the tables. */
  async function deploy(onTestFinished) {
    const workspace = createWorkspace(onTestFinished);
    const database = await postgres.createDatabase();
    const startServer = () => workspace.serve(["--db", database, "--concurrency", "0"]);
    const startWorker = () => workspace.startWorker(database);
    const [firstServer, secondServer, ...workers] = await Promise.all([
      startServer(),
      startServer(),
      startWorker(),
      startWorker(),
    ]);
    return {
      ...workspace,
      firstClient: firstServer.client,
      secondClient: secondServer.client,
      workers,
      startWorker,
    };
  }

  test("the commands in compose.yaml serve the example graph", async () => {
    const { run, waitUntilReady } = createWorkspace();
    const compose = readFileSync(getFixturePath("../../../compose.yaml"), "utf8");
    const [serve, worker] = compose
      .match(/(?<=command: ).+/g)
      .map((list) =>
        JSON.parse(list.replace("0.0.0.0", "127.0.0.1")).with(
          1,
          getFixturePath("../../../examples/server/graph.ts"),
        ),
      );
    const env = { EDGEWISE_DB: await postgres.createDatabase(), EDGEWISE_API_KEY: "key" };
    const [server] = await Promise.all([
      waitUntilReady(run([...serve, "--port", "0"], env)),
      waitUntilReady(run(worker, env)),
    ]);
    const [url] = server.output.stdout.match(/http:\S+/);

    const [, healthCheck] = compose.match(/"CMD",\s+"node",\s+"-e",\s+"(.+)"/);
    await promisify(execFile)(process.execPath, [
      "-e",
      healthCheck.replace("http://127.0.0.1:8123", url),
    ]);
    expect(
      await createClient(url, { apiKey: "key" }).runs.wait(null, "graph", {
        input: { name: "Ada" },
      }),
    ).toMatchObject({ greeting: "Hello, Ada." });
  });

  test("any server streams and cancels a run on any worker", async ({ onTestFinished }) => {
    const { firstClient, secondClient, unblockSteps, waitForStep } = await deploy(onTestFinished);
    const run = await firstClient.runs.create(
      "t",
      "stepped",
      withName("1", { streamMode: "custom" }),
    );
    const received = [];
    for await (const { event, data } of secondClient.runs.joinStream("t", run.run_id)) {
      received.push(event === "custom" ? data : event);
      if (data === "a") unblockSteps("a");
      if (data === "b") await secondClient.runs.cancel("t", run.run_id);
    }
    await waitForStep("1:b");
    expect(received).toEqual(["metadata", "a", "b", "end"]);
    expect([await getRunStatus(firstClient, run), await getLog(firstClient, "t")]).toEqual([
      "interrupted",
      ["1:a"],
    ]);
  });

  test.concurrent.for(["SIGKILL", "SIGSTOP", "SIGTERM"])(
    "after %s, a worker's run continues on another worker from its last step",
    async (signal, { onTestFinished }) => {
      const { firstClient, workers, unblockSteps, waitForStep, getStartedSteps } =
        await deploy(onTestFinished);
      unblockSteps("a");
      const updatedNodes = [];
      const streamEnded = Array.fromAsync(
        firstClient.runs.stream("t", "stepped", withName("1", { streamMode: "updates" })),
        ({ event, data }) => event === "updates" && updatedNodes.push(...Object.keys(data)),
      );
      const pid = await waitForStep("1:b");
      // Events are stored asynchronously, so a signal could otherwise discard the update of "a".
      await waitUntil(() => updatedNodes.includes("a"));
      const leaseHolder = workers.find((worker) => worker.pid === pid);
      leaseHolder.child.kill(signal);
      const isGraceful = signal === "SIGTERM";
      await (isGraceful
        ? waitUntil(() => leaseHolder.getLogs().some(({ event }) => event === "stopping"))
        : waitForStep("1:b", 2));
      unblockSteps("b");
      expect(await waitForStep("1:c")).not.toBe(pid);

      // A stopped worker resumes while its successor is running, and must not write anything.
      leaseHolder.child.kill("SIGCONT");
      if (signal === "SIGSTOP")
        await waitUntil(() =>
          leaseHolder.getLogs().some(({ event }) => event === "run.transient_error"),
        );
      unblockSteps("c");
      await streamEnded;
      expect(updatedNodes).toEqual(["a", "b", "c"]);
      expect(await getLog(firstClient, "t")).toEqual(["1:a", "1:b", "1:c"]);
      expect(getStartedSteps()).toEqual(
        isGraceful ? ["1:a", "1:b", "1:c"] : ["1:a", "1:b", "1:b", "1:c"],
      );
    },
  );

  test("1,000 runs over 50 threads are applied once and in order, through kills, freezes and restarts", {
    timeout: 600_000,
  }, async ({ onTestFinished }) => {
    const { firstClient, secondClient, workers, startWorker } = await deploy(onTestFinished);
    const allWorkers = [...workers];
    const threads = Array.from({ length: 50 }, (_, index) => ({
      id: `t${index}`,
      acknowledged: [],
    }));
    const countLogEvents = (event) =>
      allWorkers.flatMap(({ getLogs }) => getLogs()).filter((entry) => entry.event === event)
        .length;
    const waitWithLongTimeout = (condition) =>
      vi.waitUntil(condition, { timeout: 120_000, interval: 20 });

    /** A failed request may have been stored anyway, so each retry uses a new name. */
    async function submitRuns(thread, runCount) {
      for (
        const total = thread.acknowledged.length + runCount;
        thread.acknowledged.length < total;
      ) {
        const name = crypto.randomUUID();
        const client = thread.acknowledged.length % 2 ? firstClient : secondClient;
        await client.runs.create(thread.id, "logging", withName(name)).then(
          ({ run_id }) => thread.acknowledged.push({ name, run_id }),
          () => setTimeout(100),
        );
      }
    }
    const killWorker = async (index) => {
      await workers[index].kill();
      workers[index] = await startWorker();
      allWorkers.push(workers[index]);
    };
    const freezeWorker = async (index) => {
      workers[index].child.kill("SIGSTOP");
      // Long enough for its leases and job locks to expire.
      await setTimeout(7000);
      workers[index].child.kill("SIGCONT");
    };
    const faults = [
      () => killWorker(0),
      () => freezeWorker(1),
      postgres.restart,
      () => Promise.all([killWorker(1), freezeWorker(0)]),
      async () => {
        await postgres.restart();
        await killWorker(0);
      },
    ];

    // Each fault is injected while a fifth of the runs are being submitted and executed.
    for (const fault of faults) {
      const startedCount = countLogEvents("run.started");
      const submissions = Promise.all(threads.map((thread) => submitRuns(thread, 4)));
      await waitWithLongTimeout(() => countLogEvents("run.started") >= startedCount + 40);
      await Promise.all([fault(), submissions]);
    }
    await waitWithLongTimeout(
      async () => (await firstClient.threads.count({ status: "busy" }).catch(() => 1)) === 0,
    );

    for (const { id, acknowledged } of threads) {
      const log = await getLog(secondClient, id);
      const appliedNames = [...new Set(log.map((entry) => entry.split(":")[0]))];
      expect(log).toEqual(appliedNames.flatMap((name) => [`${name}:a`, `${name}:b`]));
      const names = acknowledged.map(({ name }) => name);
      expect(appliedNames.filter((name) => names.includes(name))).toEqual(names);
      const runs = await secondClient.runs.list(id, { limit: 1000 });
      expect(runs.map(({ status }) => status)).toEqual(appliedNames.map(() => "success"));
    }
    expect(threads.flatMap(({ acknowledged }) => acknowledged)).toHaveLength(1000);
    const retriedRuns = allWorkers
      .flatMap(({ getLogs }) => getLogs())
      .filter(({ event, attempt }) => event === "run.started" && attempt > 1);
    expect(retriedRuns.length).toBeGreaterThan(0);
  });
});
