import { describe, expect, test, vi } from "vitest";
import { createGate } from "../../support/gate.ts";
import { captureError, createLogNode, yieldEventLoop } from "../../support/graph-fixtures.ts";
import { saverFixtures } from "../../support/thread-fixtures.ts";

describe.each(saverFixtures)(
  "a busy thread on %s",
  (_name, { ThreadBusyError, createThread, buildGraph }) => {
    /** Returns a thread whose first call is blocked in its node until `finishFirstCall` is called. */
    async function createBusyThread() {
      const [nodeStarted, nodeReleased] = [createGate(), createGate()];
      const a = () => {
        nodeStarted.open();
        return nodeReleased.opened;
      };
      const thread = createThread(buildGraph("START > a > END", { a }));
      const firstCall = thread.invoke({ log: ["first"] });
      await nodeStarted.opened;
      const finishFirstCall = () => {
        nodeReleased.open();
        return firstCall;
      };
      return { ...thread, finishFirstCall };
    }

    test("does not block a stream that is cancelled immediately", async () => {
      const { graph, getState, finishFirstCall } = await createBusyThread();
      const { config } = await getState();
      await (await graph.stream(null, config)).cancel();
      await finishFirstCall();
    });

    test("is not reported as pending if its run ends during the read", async () => {
      const { checkpointer, getState, finishFirstCall } = await createBusyThread();
      const { backend } = checkpointer;
      const describe = backend.describe.bind(backend);
      vi.spyOn(backend, "describe").mockImplementationOnce((id) =>
        finishFirstCall().then(() => describe(id)),
      );
      expect((await getState()).status).toBe("done");
    });

    test("runs waiting calls in FIFO order", async () => {
      const { invoke, finishFirstCall } = await createBusyThread();
      const queued = [1, 2, 3].map((callNumber) => invoke({ log: [callNumber] }));
      await finishFirstCall();
      expect((await Promise.all(queued))[2].log).toEqual(["first", 1, 2, 3]);
    });

    test.each([{ onBusy: "reject" }, { busyTimeout: 5 }])(
      "rejects a call with %j",
      async (busyOptions) => {
        const { invoke, finishFirstCall, getState } = await createBusyThread();
        await expect(invoke({ log: ["second"] }, busyOptions)).rejects.toBeInstanceOf(
          ThreadBusyError,
        );
        await finishFirstCall();
        expect((await getState()).values.log).toEqual(["first"]);
      },
    );

    test("lets a waiting call be aborted", async () => {
      const { invoke, finishFirstCall } = await createBusyThread();
      const controller = new AbortController();
      const queued = invoke({ log: ["second"] }, { signal: controller.signal });
      controller.abort("enough");
      await expect(queued).rejects.toBe("enough");
      await finishFirstCall();
      expect((await invoke({ log: ["third"] })).log).toEqual(["first", "third"]);
    });

    test("can be read, and blocks no other thread", async () => {
      const { graph, getState, finishFirstCall } = await createBusyThread();
      expect(await getState()).toMatchObject({ status: "running", next: ["a"] });
      await graph.updateState({ configurable: { thread_id: "other" } }, { value: 1 }, "a");
      await finishFirstCall();
    });

    test("throws OWN_THREAD instead of deadlocking if a node writes to it", async () => {
      const { invoke, updateState } = createThread(
        buildGraph("START > a > END", { a: () => updateState({ value: 1 }) }),
      );
      expect((await captureError(() => invoke({}))).code).toBe("OWN_THREAD");
    });

    test("is unlocked by an abort, and resumes at the aborted step", async () => {
      const controller = new AbortController();
      const b = vi
        .fn(createLogNode("b"))
        .mockImplementationOnce(() => new Promise(() => controller.abort()));
      const { invoke, getState } = createThread(buildGraph("START > a > b > END", { b }));
      await expect(invoke({}, { signal: controller.signal })).rejects.toThrow(/abort/);
      expect(await getState()).toMatchObject({ status: "pending", next: ["b"] });
      expect((await invoke(null, { onBusy: "reject" })).log).toEqual(["a", "b"]);
    });

    test("is unlocked when the consumer breaks out of a stream", async () => {
      const b = vi.fn(createLogNode("b")).mockImplementationOnce(() => new Promise(() => {}));
      const { graph, config, invoke } = createThread(buildGraph("START > a > b > END", { b }));
      for await (const _chunk of await graph.stream({}, config)) {
        await vi.waitUntil(() => b.mock.calls.length > 0, { timeout: 20_000 });
        break;
      }
      expect((await invoke(null)).log).toEqual(["a", "b"]);
    });

    test("is unlocked by an abort between steps, even if its stream's consumer has stalled", async () => {
      const controller = new AbortController();
      const a = (_state, { writer }) => {
        for (let chunk = 0; chunk < 1000; chunk++) writer(chunk);
      };
      const { graph, config, invoke } = createThread(buildGraph("START > a > b > END", { a }));
      const observers = [
        { stepEnded: ({ position }) => position.step === 1 && controller.abort() },
      ];
      const { signal } = controller;
      await graph.stream({}, { ...config, streamMode: "custom", signal, observers });
      expect((await invoke(null)).log).toEqual(["b"]);
    });

    test("ignores the late result of a cancelled node", async () => {
      const controller = new AbortController();
      const lateResult = createGate();
      const a = () => {
        controller.abort();
        return lateResult.opened;
      };
      const { invoke, getState } = createThread(buildGraph("START > a > END", { a }));
      await captureError(() => invoke({}, { signal: controller.signal }));
      lateResult.open({ log: ["late"] });
      await yieldEventLoop(3);
      expect(await getState()).toMatchObject({ values: { log: [] }, next: ["a"] });
    });
  },
);
