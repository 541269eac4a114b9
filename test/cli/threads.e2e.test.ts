import { describe, expect, test } from "vitest";
import { DATABASES } from "../server/test-server.ts";
import { isPostgresMissing } from "../support/postgres.ts";
import { createPostgresDatabase } from "../support/test-database.ts";
import { graph as counter } from "./fixtures/counter.ts";
import { createGraphSource, createProject, normalizeOutput } from "./test-project.ts";

async function createProjectWithThreads() {
  const project = createProject();
  await project.run("run counter.ts -t finished");
  await project.run("run interrupts.ts:approval -t paused");
  return {
    ...project,
    listThreadIds: async () =>
      (await project.runJson("threads list")).map((thread) => thread.threadId),
  };
}

describe("edgewise threads", () => {
  test("list prints the most recently updated thread first", async () => {
    const project = await createProjectWithThreads();
    expect(
      normalizeOutput((await project.run("threads list")).stdout)
        .split("\n")
        .slice(1),
    ).toEqual(["paused    interrupted  DATE  DATE", "finished  done         DATE  DATE", ""]);
    expect(await project.runJson("threads list --status done")).toMatchObject([
      { threadId: "finished" },
    ]);
    expect((await project.run("threads list -n 1")).stderr).toContain("--limit lists more");
  });

  test("show prints the state and the pending interrupt", async () => {
    const project = await createProjectWithThreads();
    expect(normalizeOutput((await project.run("threads show paused")).stdout)).toBe(
      "thread   paused\nstatus   interrupted\nupdated  DATE\nstep     1\nnext     middle\n\n" +
        "log  [ 'first' ]\n\n? Refund it?\n  amount  42\n  id ID\n",
    );
    expect((await project.run("threads show pasued")).stderr).toContain('Did you mean "paused"?');
  });

  test("history prints each step's changes and its route", async () => {
    const project = createProject();
    await project.run('run counter.ts -t t -i {"n":0}');
    expect(normalizeOutput((await project.run("threads history t")).stdout).split("\n")).toEqual([
      "0  input  DATE",
      "   n  = 0",
      "   → add",
      "1  add  TIME",
      "   n     = 1",
      "   seen  + [ 0 ]",
      "   again → add",
      "2  add  TIME",
      "   n     = 2",
      "   seen  + [ 1 ]",
      "   enough → END",
      "",
    ]);
    expect(await project.runJson("threads history t --limit 1")).toMatchObject([
      {
        step: 2,
        changes: [{ key: "n" }, { kind: "append", value: [1] }],
        routes: [{ label: "enough" }],
      },
    ]);
  });

  test("history includes subgraphs, resume values and errors", async () => {
    const project = createProject();
    await project.run("run interrupts.ts:nested -t t");
    await project.run("run interrupts.ts:nested -t t -r teal");
    const { stdout } = await project.run("threads history t");
    expect(stdout).toMatch(/│ +log {2}\+ \[ 'teal' \]/);
    expect(stdout).toMatch(/interrupt +'Which color\?'\n +resume +'teal'/);
    // The node of the subgraph and the node that runs the subgraph both show the interrupt.
    expect(stdout.match(/interrupt +'Which color\?'/g)).toHaveLength(2);
    await project.run("run interrupts.ts:flaky -t u");
    expect((await project.run("threads history u")).stdout).toMatch(
      /middle {2}unfinished\n +threw {2}RangeError/,
    );
  });

  test("--graph registers the classes that a thread contains", async () => {
    const prelude =
      'import { registerClass } from "edgewise"; class Money { cents = 5 } registerClass(Money);';
    const project = createProject({
      "g.ts": createGraphSource("() => ({ value: new Money() })", { prelude }),
    });
    await project.run("run g.ts -t t");
    expect((await project.run("threads show t")).stderr).toMatch(/"Money".* Add --graph FILE/);
    expect((await project.run("threads show t --graph g.ts")).stdout).toContain(
      "Money { cents: 5 }",
    );
  });

  test("delete removes nothing if one id is unknown", async () => {
    const project = await createProjectWithThreads();
    expect((await project.run("threads delete finished nope")).status).toBe(2);
    expect(await project.listThreadIds()).toEqual(["paused", "finished"]);
    await project.run("threads delete finished");
    expect(await project.listThreadIds()).toEqual(["paused"]);
  });

  test("prune deletes old finished threads, and unfinished ones only with --status", async () => {
    const project = await createProjectWithThreads();
    expect((await project.run("threads prune --older-than 1d")).stdout).toBe(
      "Deleted 0 threads.\n",
    );
    expect((await project.run("threads prune --older-than 0s --dry-run")).stdout).toContain(
      "Would delete 1 thread.",
    );
    expect(await project.listThreadIds()).toEqual(["paused", "finished"]);
    expect((await project.run("threads prune --older-than 0s")).stdout).toContain(
      "Kept 1 unfinished",
    );
    expect(await project.listThreadIds()).toEqual(["paused"]);
    await project.run("threads prune --older-than 0s --status any");
    expect(await project.listThreadIds()).toEqual([]);
  });

  test("prune truncates a thread's history, and it still resumes", async () => {
    const project = await createProjectWithThreads();
    await project.run("threads prune paused --keep-last 1");
    const steps = await project.runJson("threads history paused");
    expect(steps.map(({ source }) => source)).toEqual(["pruned", "unfinished"]);
    expect(await project.runJson("threads history finished")).toHaveLength(3);
    expect((await project.runJson("run interrupts.ts:approval -t paused -r y")).log).toEqual([
      "first",
      true,
      "last",
    ]);
  });
});

test.skipIf(isPostgresMissing)(
  "--db takes a Postgres URL, whose password is never printed",
  async () => {
    const url = new URL(await createPostgresDatabase());
    url.password ||= "hunter2";
    const project = createProject({ ".env": `EDGEWISE_DB=${url}` });

    const { status, stderr } = await project.run(`run interrupts.ts:nested --db ${url}`);
    expect(status).toBe(3);
    expect(stderr).toContain(":PASSWORD@");
    expect(stderr).not.toContain(`:${url.password}@`);
    const [{ threadId }] = await project.runJson("threads list");
    expect((await project.run(`check counter.ts --db ${url}`)).stdout).toContain(threadId);
    expect(
      (await project.runJson(`run interrupts.ts:nested -t ${threadId} -r teal`)).log,
    ).toContain("teal");
    expect(project.hasFile(".edgewise")).toBe(false);
  },
  90_000,
);

describe.for(DATABASES)("in a server's database, on $name", ({ skip, startServer }) => {
  test.skipIf(skip)(
    "delete and prune remove the server's records too",
    async () => {
      const { client, database } = await startServer({ graph: counter });
      const project = createProject({ ".env": `EDGEWISE_DB=${database}` });
      const listServerThreadIds = async () =>
        (await client.threads.search()).map((thread) => thread.thread_id).sort();
      for (const threadId of ["a", "b", "unused"]) await client.threads.create({ threadId });
      for (const id of ["a", "b"]) await client.runs.wait(id, "graph", { input: { n: 0 } });
      const queuedRun = await client.runs.create("b", "graph", { input: {}, afterSeconds: 600 });

      for (const command of ["threads delete a b", "threads prune --older-than 0s"]) {
        expect((await project.run(command)).stderr).toContain(
          'Thread "b" has a run that the server',
        );
      }
      expect(await project.runJson("threads list")).toHaveLength(2);
      expect((await project.run("threads delete a unused")).status).toBe(0);
      expect(await listServerThreadIds()).toEqual(["b"]);

      await client.runs.cancel("b", queuedRun.run_id, true);
      expect((await project.run("threads prune --older-than 0s")).stdout).toBe(
        "Deleted 1 thread.\n",
      );
      expect(await listServerThreadIds()).toEqual([]);
      await client.threads.create({ threadId: "b" });
      expect(await client.runs.list("b")).toEqual([]);
    },
    90_000,
  );
});
