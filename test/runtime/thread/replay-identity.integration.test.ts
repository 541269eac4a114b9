import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { describeEachCheckpointer } from "../../support/checkpointer-fixtures.ts";
import { createGate } from "../../support/gate.ts";
import {
  captureError,
  nonStrictFixture,
  strictFixture,
  yieldEventLoop,
} from "../../support/graph-fixtures.ts";
import { getInterruptValues } from "../../support/thread-fixtures.ts";

const retryPolicy = { initialInterval: 0, jitter: false };
const mockFailingOnce = (implementation) =>
  vi.fn(implementation).mockRejectedValueOnce(new Error("once"));
const listCallArguments = (mock) => mock.mock.calls.map(([argument]) => argument);

describeEachCheckpointer("saved work", (fixture) => {
  const { task, interrupt, getConfig, buildGraph, compileSingleNode, createThread } = fixture;
  const createNodeThread = (node, options = {}, compileOptions = {}) =>
    createThread(buildGraph("START > a > END", { a: [node, options] }), compileOptions);

  /** Ann's lookup finishes only after Bob has been paid, which reverses the order of the payments. */
  function createPayments(wrap, beforePayment = (_name) => {}) {
    const bobPaid = createGate();
    const paidNames = [];
    const lookUp = task("lookUp", async (name) => {
      if (name === "ann") await bobPaid.opened;
      return name;
    });
    const pay = wrap(async (name) => {
      await beforePayment(name);
      paidNames.push(name);
      bobPaid.open();
      return `receipt for ${name}`;
    });
    const payAll = () => Promise.all(["ann", "bob"].map(async (name) => pay(await lookUp(name))));
    return { payAll, paidNames };
  }
  const RECEIPTS = ["receipt for ann", "receipt for bob"];

  describe.each([
    ["task()", (action) => task("pay", action)],
    [
      "an invoked graph",
      (action) => {
        const graph = compileSingleNode(async ({ other }) => ({ value: await action(other) }));
        return async (other) => (await graph.invoke({ other })).value;
      },
    ],
  ])("of %s goes to the call that did it", (_kind, wrap) => {
    const failAnnOnce = () => {
      const fail = mockFailingOnce(async () => {});
      return (name) => name === "ann" && fail();
    };

    test("after a failure", async () => {
      const { payAll, paidNames } = createPayments(wrap, failAnnOnce());
      const { invoke } = createNodeThread(async () => ({ value: await payAll() }));
      await expect(invoke({})).rejects.toThrow("once");
      expect((await invoke(null)).value).toEqual(RECEIPTS);
      expect(paidNames).toEqual(["bob", "ann"]);
    });

    test("after an interrupt", async () => {
      const { payAll, paidNames } = createPayments(wrap);
      const { invoke, resume } = createNodeThread(async () => ({
        value: await payAll(),
        other: interrupt("Send?"),
      }));
      await invoke({});
      expect((await resume("yes")).value).toEqual(RECEIPTS);
      expect(paidNames).toEqual(["bob", "ann"]);
    });

    test.for([true, false])("on a retry (with a checkpointer: %s)", async (hasCheckpointer) => {
      const { payAll, paidNames } = createPayments(wrap, failAnnOnce());
      const node = async () => ({ value: await payAll() });
      const options = hasCheckpointer ? {} : { checkpointer: false };
      const { invoke } = createNodeThread(node, { retryPolicy }, options);
      expect((await invoke({})).value).toEqual(RECEIPTS);
      expect(paidNames).toEqual(["bob", "ann"]);
    });

    test("when a replay makes the calls in another order", async () => {
      const action = vi.fn(async (name) => `receipt for ${name}`);
      const pay = wrap(action);
      const names = ["ann", "bob"];
      const { invoke, resume } = createNodeThread(async () => {
        const receipts = {};
        for (const name of names) receipts[name] = await pay(name);
        return { value: receipts, other: interrupt("Send?") };
      });
      await invoke({});
      names.reverse();
      expect((await resume("yes")).value).toEqual({ ann: RECEIPTS[0], bob: RECEIPTS[1] });
      expect(action).toHaveBeenCalledTimes(2);
    });

    test("so a race keeps its winner", async () => {
      const winnerChosen = createGate();
      const run = wrap(async (name) => (name === "slow" ? winnerChosen.opened : name));
      const { invoke, resume } = createNodeThread(async () => {
        const winner = await Promise.race([run("slow"), run("fast").then(() => run("second"))]);
        winnerChosen.open("slow");
        return { value: winner, other: interrupt("Use it?") };
      });
      await invoke({});
      expect((await resume("yes")).value).toBe("second");
    });

    test("and a call with other arguments is rejected before it runs", async () => {
      const action = vi.fn(async (name) => name);
      const pay = wrap(action);
      let name = "ann";
      const { invoke, resume } = createNodeThread(async () => ({
        value: await pay(name),
        other: interrupt("Send?"),
      }));
      await invoke({});
      name = "bob";
      await expect(resume("yes")).rejects.toMatchObject({
        code: "TASK_ARGUMENTS_CHANGED",
        message: expect.stringContaining("key"),
      });
      name = "ann";
      expect(await resume("yes")).toMatchObject({ value: "ann", other: "yes" });
      expect(action).toHaveBeenCalledTimes(1);
    });
  });

  test("a subgraph that finished after a resume is not run again by a retry", async () => {
    const refund = vi.fn(async (value) => ({ value }));
    const child = compileSingleNode(() => refund(interrupt("Refund?")));
    const notify = mockFailingOnce(async (result) => result);
    const node = async () => notify(await child.invoke({}));
    const { graph, invoke, resume, getState } = createNodeThread(node, { retryPolicy });
    await invoke({});
    const [{ state: childConfig }] = (await getState()).tasks;
    expect((await resume("yes")).value).toBe("yes");
    expect(refund).toHaveBeenCalledTimes(1);
    expect(await Array.fromAsync(graph.getStateHistory(childConfig))).toHaveLength(3);
  });

  test("a graph that is invoked after its node has paused waits for the replay", async () => {
    const refund = vi.fn(async () => ({}));
    const child = compileSingleNode(refund);
    let lateCall: Promise<unknown>;
    const { invoke, resume } = createNodeThread(async () => {
      lateCall = yieldEventLoop().then(() => child.invoke({}));
      await Promise.all([lateCall, Promise.try(() => interrupt("Mail?"))]);
    });
    await invoke({});
    await expect(lateCall).rejects.toMatchObject({ code: "OUTSIDE_NODE" });
    await resume("yes");
    expect(refund).toHaveBeenCalledTimes(1);
  });

  test("a call that was in flight keeps its taskId, whatever the order of the replay", async () => {
    const controller = new AbortController();
    const taskIds = { ann: [], bob: [] };
    const pay = task("pay", async (name) => {
      taskIds[name].push(getConfig().executionInfo.taskId);
      if (controller.signal.aborted) return;
      if (name === "bob") controller.abort();
      await new Promise(() => {});
    });
    const names = ["ann", "bob"];
    const { invoke } = createNodeThread(
      async () => void (await Promise.all(names.map((name) => pay(name)))),
    );
    await expect(invoke({}, { signal: controller.signal })).rejects.toThrow("aborted");
    names.reverse();
    await invoke(null);
    expect(taskIds).toEqual({
      ann: [taskIds.ann[0], taskIds.ann[0]],
      bob: [taskIds.bob[0], taskIds.bob[0]],
    });
    expect(taskIds.ann[0]).not.toBe(taskIds.bob[0]);
  });

  test("a key replaces the arguments, and an unknown key is a new call", async () => {
    const action = vi.fn(async ({ id }) => `receipt ${id}`);
    const pay = task({ name: "pay", key: ({ id }) => id }, action);
    let ids = [1];
    const { invoke, resume } = createNodeThread(async () => {
      const receipts = [];
      for (const id of ids) receipts.push(await pay({ id, nonce: Math.random() }));
      return { value: receipts, other: interrupt("Send?") };
    });
    await invoke({});
    ids = [2, 1];
    expect((await resume("yes")).value).toEqual(["receipt 2", "receipt 1"]);
    expect(listCallArguments(action).map(({ id }) => id)).toEqual([1, 2]);
  });

  test("a key that returns undefined is rejected", async () => {
    const pay = task({ name: "pay", key: ({ orderId }) => orderId }, async () => {});
    await expect(createNodeThread(() => pay({ id: 1 })).invoke({})).rejects.toThrow(
      /key of the task "pay" returned undefined/,
    );
  });

  test("a graph with a varying input can be invoked inside a task with a key", async () => {
    const child = compileSingleNode(() => ({ value: interrupt("Sure?") }));
    const call = task({ name: "call", key: () => 1 }, () => child.invoke({ other: Math.random() }));
    const { invoke, resume } = createNodeThread(async () => ({ value: (await call()).value }));
    await invoke({});
    expect((await resume("yes")).value).toBe("yes");
  });

  test("equal calls each run once, and incidental differences are ignored", async () => {
    let callCount = 0;
    const draw = task("draw", async (_message, _config, _callback) => ++callCount);
    const { invoke, resume } = createNodeThread(async (_state, config) => {
      const createMessage = () =>
        callCount < 2
          ? { role: "user", content: "hi", id: crypto.randomUUID() }
          : { id: crypto.randomUUID(), content: "hi", role: "user", name: undefined };
      const first = await draw(createMessage(), config, () => {});
      return {
        value: [first, await draw(createMessage(), config, () => {})],
        other: interrupt("?"),
      };
    });
    await invoke({});
    expect((await resume("yes")).value).toEqual([1, 2]);
  });

  test("class instances and built-in types are told apart by their content", async () => {
    class Order {
      constructor(id) {
        this.id = id;
        this.self = this;
      }
    }
    let callCount = 0;
    const pay = task("pay", async (_order) => ++callCount);
    const orders = [new Order(1), new Order(2), new Date(1), new Date(2), new Set([1]), 1n, 1, "1"];
    const { invoke, resume } = createNodeThread(async () => ({
      value: await Promise.all(orders.map((order) => pay(order))),
      other: interrupt("?"),
    }));
    await invoke({});
    orders.reverse();
    expect((await resume("yes")).value).toEqual([8, 7, 6, 5, 4, 3, 2, 1]);
  });

  test("a state update can correct the arguments of a call that failed", async () => {
    const charge = task("charge", async (card) => card.toUpperCase());
    const { invoke, updateState } = createNodeThread(async ({ other }) => ({
      value: await charge(other),
    }));
    await expect(invoke({ other: 1 })).rejects.toThrow(TypeError);
    await updateState({ other: "visa" });
    expect((await invoke(null)).value).toBe("VISA");
  });

  test("a paused graph that was invoked with the state resumes after that state is updated", async () => {
    const child = compileSingleNode(() => ({ value: interrupt("Sure?") }));
    const { invoke } = createNodeThread(async (state) => ({
      value: (await child.invoke(state)).value,
    }));
    await invoke({ other: 1 });
    const command = new fixture.Command({ resume: "yes", update: { other: 2 } });
    expect(await invoke(command)).toMatchObject({ value: "yes", other: 2 });
  });

  test("a finished graph's result is not reused after an update has changed its input", async () => {
    const quote = compileSingleNode(({ other }) => ({ value: other * 2 }));
    const { invoke, updateState, resume } = createNodeThread(async ({ other }) => {
      const { value } = await quote.invoke({ other });
      return interrupt("Accept?") && { value };
    });
    await invoke({ other: 40 });
    await updateState({ other: 4000 });
    await expect(resume("yes")).rejects.toMatchObject({ code: "TASK_ARGUMENTS_CHANGED" });
  });

  describe.for([true, false])("a retry of a subgraph (with a checkpointer: %s)", (isSaved) => {
    const compileOptions = isSaved ? {} : { checkpointer: false };

    test("continues at the failed step, at every depth", async () => {
      const refund = vi.fn(async () => ({ log: ["refund"] }));
      const sibling = vi.fn(async () => ({ log: ["sibling"] }));
      const hold = vi.fn(async () => {});
      const placeHold = task("hold", hold);
      const taskIds = [];
      const mail = async (_state, { executionInfo }) => {
        await placeHold();
        if (taskIds.push(executionInfo.taskId) < 3) throw new Error("503");
        return { log: ["mail"] };
      };
      const inner = buildGraph("START > refund > mail > END, refund > sibling > END", {
        refund,
        mail,
        sibling,
      });
      const outer = buildGraph("START > first > inner > END", { inner: inner.compile() });
      const { invoke } = createNodeThread(outer.compile(), { retryPolicy }, compileOptions);
      expect((await invoke({})).log).toEqual(["first", "refund", "mail", "sibling"]);
      for (const effect of [refund, sibling, hold]) expect(effect).toHaveBeenCalledTimes(1);
      expect(new Set(taskIds).size).toBe(1);
    });

    test("gives a finished subgraph's result", async () => {
      const refund = vi.fn(async () => ({ log: ["refund"] }));
      const child = compileSingleNode(refund);
      const notify = mockFailingOnce(async () => {});
      const node = async (state) => {
        const result = await child.invoke(state);
        await notify();
        return result;
      };
      const { invoke } = createNodeThread(node, { retryPolicy }, compileOptions);
      expect((await invoke({ log: ["input"] })).log).toEqual(["input", "refund"]);
      expect(refund).toHaveBeenCalledTimes(1);
    });

    test("retains its untracked keys", async () => {
      const schema = new fixture.StateSchema({
        client: new fixture.UntrackedValue(),
        value: z.string().optional(),
      });
      const nodes = {
        connect: () => ({ client: "connected" }),
        send: mockFailingOnce(async ({ client }) => ({ value: client })),
      };
      const child = buildGraph("START > connect > send > END", nodes, schema).compile();
      const { invoke } = createNodeThread(child, { retryPolicy }, compileOptions);
      expect((await invoke({})).value).toBe("connected");
    });
  });
});

describeEachCheckpointer(
  "saved work of a non-strict graph",
  ({ task, interrupt, buildGraph, createThread }) => {
    test("is matched by arguments, and otherwise by order", async () => {
      let callCount = 0;
      const pay = task("pay", async (_argument) => ++callCount);
      const names = ["ann", "bob"];
      const a = async () => ({
        value: [await pay(Math.random()), await pay(names[0]), await pay(names[1])],
        other: interrupt(Math.random()),
      });
      const { invoke, resume } = createThread(buildGraph("START > a > END", { a }));
      await invoke({});
      names.reverse();
      expect(await resume("yes")).toMatchObject({ value: [1, 3, 2], other: "yes" });
    });
  },
  nonStrictFixture,
);

describeEachCheckpointer("a resume value", (fixture) => {
  const { Command, interrupt, buildGraph, compileSingleNode, createThread } = fixture;
  const createNodeThread = (a) => createThread(buildGraph("START > a > END", { a }));
  const resumeById = ({ resume }, { id }, value) => resume({ [id]: value });

  function createRefundList(amounts, getOptions = (_amount) => undefined) {
    const paid = [];
    const thread = createNodeThread(() => {
      const approved = amounts.filter((amount) => interrupt({ amount }, getOptions(amount)));
      paid.push(...approved);
    });
    return { ...thread, paid };
  }

  test("is not applied to an interrupt whose value has changed, which gets a new id", async () => {
    const amounts = [5];
    const thread = createRefundList(amounts);
    const [shown] = (await thread.invoke({})).__interrupt__;
    amounts.unshift(9000);
    const error = await captureError(() => resumeById(thread, shown, true));
    expect(error).toBeInstanceOf(fixture.InvalidResumeError);
    expect(error.message).toContain("value.amount");
    expect(error.message).not.toContain("9000");

    const { interrupts, status } = await thread.getState();
    expect([status, interrupts]).toEqual([
      "interrupted",
      [{ id: error.pendingIds[0], value: { amount: 9000 } }],
    ]);
    await expect(resumeById(thread, shown, true)).rejects.toMatchObject({
      code: "NO_OPEN_INTERRUPT",
    });
    expect(getInterruptValues(await thread.resume(false))).toEqual([{ amount: 5 }]);
    await thread.resume(true);
    expect(thread.paid).toEqual([5]);
  });

  test("that was given in an earlier call is checked on every replay", async () => {
    const amounts = [5, 7];
    const thread = createRefundList(amounts);
    await thread.invoke({});
    await thread.resume(true);
    amounts[0] = 9000;
    await expect(thread.resume(true)).rejects.toMatchObject({ code: "INTERRUPT_CHANGED" });
    await thread.resume(false);
    expect(thread.paid).toEqual([7]);
  });

  test("follows its interrupt's key", async () => {
    const amounts = [5];
    const thread = createRefundList(amounts, (amount) => ({ key: amount }));
    const [shown] = (await thread.invoke({})).__interrupt__;
    amounts.unshift(9000);
    expect(getInterruptValues(await resumeById(thread, shown, true))).toEqual([{ amount: 9000 }]);
    await thread.resume(false);
    expect(thread.paid).toEqual([5]);
  });

  test("for an old id is rejected after a replay with no input has shown another value", async () => {
    const amounts = [5];
    const thread = createRefundList(amounts);
    const [shown] = (await thread.invoke({})).__interrupt__;
    expect((await thread.invoke(null)).__interrupt__).toEqual([shown]);
    amounts[0] = 9000;
    await thread.invoke(null);
    await expect(resumeById(thread, shown, true)).rejects.toMatchObject({
      code: "NO_OPEN_INTERRUPT",
    });
  });

  const refund = ({ other }) => ({ value: interrupt(`Refund $${other}?`) && other });

  test("is not applied after updateState has changed the interrupt", async () => {
    const thread = createNodeThread(refund);
    const [shown] = (await thread.invoke({ other: 40 })).__interrupt__;
    await thread.updateState({ other: 4000 });
    await expect(resumeById(thread, shown, true)).rejects.toMatchObject({
      code: "INTERRUPT_CHANGED",
    });
    expect(await thread.getState()).toMatchObject({
      values: { other: 4000 },
      interrupts: [{ value: "Refund $4000?" }],
    });
  });

  test("is checked inside a subgraph too", async () => {
    let amount = 40;
    const thread = createNodeThread(compileSingleNode(() => refund({ other: amount })));
    await thread.invoke({});
    amount = 4000;
    await expect(thread.resume(true)).rejects.toMatchObject({ code: "INTERRUPT_CHANGED" });
    expect((await thread.resume(true)).value).toBe(4000);
  });

  test("applies to the value that its own Command's update produces", async () => {
    const { invoke, resume } = createNodeThread((state) => ({
      ...refund(state),
      log: [interrupt("Mail?")],
    }));
    await invoke({ other: 40 });
    await invoke(new Command({ resume: true, update: { other: 30 } }));
    expect((await resume("yes")).value).toBe(30);
  });

  test.for(["by id", "bare"])("can be sent again %s after its node has failed", async (form) => {
    const pay = mockFailingOnce(async (value) => ({ value }));
    const thread = createNodeThread(compileSingleNode(() => pay(interrupt("Pay?"))));
    const [shown] = (await thread.invoke({})).__interrupt__;
    const send = (value) =>
      form === "bare" ? thread.resume(value) : resumeById(thread, shown, value);
    await expect(send("yes")).rejects.toThrow("once");
    await expect(send("no")).rejects.toMatchObject({ code: "NO_OPEN_INTERRUPT" });
    expect((await send("yes")).value).toBe("yes");
    await expect(send("yes")).rejects.toMatchObject({ code: "NO_OPEN_INTERRUPT" });
  });
});

describeEachCheckpointer("a pause", (fixture) => {
  const { Command, buildGraph, createThread, createInterruptNode, createStorage } = fixture;

  test.for([
    ["new input", { value: 2 }, {}],
    ["no input, at a breakpoint", null, { interruptBefore: ["ask"] }],
  ])("is not discarded by a call that was waiting with %s", async ([_name, input, options]) => {
    const [started, mayContinue] = [createGate(), createGate()];
    const work = async () => {
      started.open();
      await mayContinue.opened;
    };
    const builder = buildGraph("START > work > ask > END", {
      work,
      ask: createInterruptNode("Pay?"),
    });
    const { invoke, getState } = createThread(builder, options);
    const firstCall = invoke({ value: 1 });
    await started.opened;
    const waitingCall = captureError(() => invoke(input));
    await yieldEventLoop();
    mayContinue.open();
    await firstCall;
    expect(await waitingCall).toMatchObject({ code: "THREAD_INTERRUPTED" });
    expect(await getState()).toMatchObject({ values: { value: 1 }, next: ["ask"] });
  });

  test("is replaced by later input, which keeps finished results, unless the call rejects that", async () => {
    const builder = buildGraph("START > ask > END, START > pay > END", {
      ask: ({ value }) => void (value === 1 && fixture.interrupt("Mail?")),
      pay: ({ value }) => ({ log: [`paid ${value}`] }),
    });
    const { invoke } = createThread(builder);
    await invoke({ value: 1 });
    await expect(invoke({ value: 2 }, { onInterrupted: "reject" })).rejects.toMatchObject({
      code: "THREAD_INTERRUPTED",
    });
    expect((await invoke({ value: 2 })).log).toEqual(["paid 1", "paid 2"]);
  });

  describe("that was started with a context", () => {
    const schema = z.object({ env: z.string().default("prod") });
    const deploy = (_state, { context }) => ({ value: context?.env ?? "prod" });
    const buildWithSchema = (nodes) => {
      const builder = new fixture.StateGraph(fixture.State, { context: schema });
      const names = Object.keys(nodes);
      return builder
        .addSequence(Object.entries(nodes))
        .addEdge(fixture.START, names[0])
        .addEdge(names.at(-1), fixture.END);
    };
    const ask = createInterruptNode("Deploy?");
    const context = { env: "staging" };

    test.for([
      ["a schema's default", () => buildWithSchema({ ask, deploy }), { context }],
      [
        "a default for configurable",
        () => buildWithSchema({ ask, deploy }),
        { configurable: { thread_id: "t", ...context } },
      ],
      [
        "a subgraph's default",
        () =>
          buildGraph("START > ask > child > END", {
            ask,
            child: buildWithSchema({ deploy }).compile(),
          }),
        { context },
      ],
      [
        "a default in the code",
        () => buildGraph("START > ask > deploy > END", { ask, deploy }),
        { context },
      ],
    ])("does not continue with %s", async ([_name, createBuilder, options]) => {
      const openSaver = createStorage();
      await createThread(createBuilder(), { checkpointer: openSaver() }).invoke({}, options);
      const { invoke, resume, getState } = createThread(createBuilder(), {
        checkpointer: openSaver(),
      });
      await expect(resume("yes")).rejects.toMatchObject({ code: "MISSING_CONTEXT", key: "env" });
      const isPaused = (await getState()).status === "interrupted";
      const input = isPaused ? new Command({ resume: "yes" }) : null;
      expect((await invoke(input, options)).value).toBe("staging");
    });

    test("needs none if the rest of the run reads none, or the key is passed as undefined", async () => {
      const first = createThread(buildGraph("START > ask > END", { ask }));
      await first.invoke({}, { context });
      expect((await first.resume("yes")).log).toEqual(["yes"]);
      const second = createThread(buildWithSchema({ ask, deploy }));
      await second.invoke({}, { context });
      expect((await second.resume("yes", { context: { env: undefined } })).value).toBe("prod");
    });
  });
});

for (const graphFixture of [strictFixture, nonStrictFixture]) {
  describeEachCheckpointer(
    `a stateful subgraph in a ${graphFixture === strictFixture ? "strict" : "non-strict"} fork`,
    ({ Annotation, buildGraph, createListField, createThread, createStorage }) => {
      async function createThreeTurns() {
        const schema = Annotation.Root({
          value: Annotation(),
          other: Annotation(),
          turns: createListField(),
        });
        const remember = ({ value, turns }) => ({
          turns: [value],
          other: [...turns, value].join(""),
        });
        const child = buildGraph("START > remember > END", { remember }, schema).compile({
          checkpointer: true,
        });
        const openSaver = createStorage();
        const open = () =>
          createThread(buildGraph("START > first > child > END", { child }), {
            checkpointer: openSaver(),
          });
        const { invoke, getHistory } = open();
        for (const value of "abc") await invoke({ value });
        const history = (await getHistory()).reverse();
        const findConfig = (node, turn) =>
          history.filter(({ next }) => next[0] === node)[turn].config;
        return { ...open(), findConfig };
      }

      test.for(["first", "child"])("has its state as of a replay before %s", async (node) => {
        const { graph, invoke, findConfig } = await createThreeTurns();
        expect((await graph.invoke(null, findConfig(node, 1))).other).toBe("ab");
        expect((await invoke({ value: "d" })).other).toBe("abd");
        expect((await graph.invoke(null, findConfig(node, 0))).other).toBe("a");
        expect((await graph.invoke(null, findConfig(node, 2))).other).toBe("abc");
      });

      test("has its state as of a checkpoint that updateState forked from", async () => {
        const { graph, invoke, findConfig } = await createThreeTurns();
        await graph.updateState(findConfig("child", 1), { value: "x" });
        expect((await invoke(null)).other).toBe("ax");
      });

      test("skips every branch that an earlier fork has left", async () => {
        const { graph, findConfig } = await createThreeTurns();
        const firstFork = await graph.updateState(findConfig("child", 1), { value: "x" });
        await graph.invoke(null, firstFork);
        expect((await graph.invoke({ value: "y" }, firstFork)).other).toBe("ay");
      });
    },
    graphFixture,
  );
}

describeEachCheckpointer("interrupt()", ({ interrupt, buildGraph, createThread }) => {
  test("rejects an unknown option", async () => {
    const askNode = () => ({ value: interrupt("Refund?", { kye: "order-1" }) });
    const { invoke } = createThread(buildGraph("START > a > END", { a: askNode }));
    await expect(invoke({})).rejects.toMatchObject({ code: "INVALID_OPTION" });
  });
});
