import assert from "node:assert/strict";
import type { BaseStore, SearchOptions } from "../../runtime/base-store.ts";
import { createEdgeCaseValues } from "./edge-case-values.ts";

async function searchKeys(
  store: BaseStore,
  prefix: string[],
  options?: SearchOptions,
): Promise<string[]> {
  return (await store.search(prefix, options)).map(({ key }) => key);
}

export const STORE_CASES: Record<string, (store: BaseStore) => Promise<void>> = {
  async "an item is put, replaced and deleted"(store) {
    assert.equal(await store.get(["a"], "k"), null);
    await store.put(["a"], "k", { n: 1, old: true });
    const first = await store.get(["a"], "k");
    await store.put(["a"], "k", { n: 2 });
    const second = await store.get(["a"], "k");
    assert.ok(first && second && second.updatedAt >= first.updatedAt);
    assert.deepEqual(second, { ...first, value: { n: 2 }, updatedAt: second.updatedAt });
    await store.delete(["a"], "k");
    await store.delete(["a"], "k");
    assert.deepEqual([await store.get(["a"], "k"), await store.listNamespaces()], [null, []]);
  },

  async "a value round-trips, and is isolated from the caller's mutations"(store) {
    const value = { ...createEdgeCaseValues(), list: [1] };
    await store.put(["a"], "k", value);
    value.list.push(2);
    (await store.get(["a"], "k"))?.value.list.push(3);
    assert.deepEqual((await store.get(["a"], "k"))?.value, { ...value, list: [1] });
  },

  async "a prefix matches whole labels, including those with special characters"(store) {
    const labels = ["u", "u1", "U", "u%", "u_", "u/", "u-", "u:1", "u\0", "u\ud800", "u'", "😀"];
    for (const label of labels) await store.put([label, "notes"], label, {});
    for (const label of labels) {
      assert.deepEqual(await searchKeys(store, [label]), [label]);
      assert.deepEqual(await store.listNamespaces({ prefix: [label] }), [[label, "notes"]]);
    }
    assert.equal((await searchKeys(store, [], { limit: 99 })).length, labels.length);
  },

  async "search results are paginated in order of namespace, then of creation"(store) {
    const keys = Array.from({ length: 30 }, (_, index) => `${99 - index}`);
    await store.put(["a", "later"], "last", { n: 29 });
    await store.batch(keys.map((key, n) => ({ namespace: ["a"], key, value: { n } })));
    await store.put(["a"], "99", { n: 0 });
    assert.deepEqual(await searchKeys(store, ["a"]), keys.slice(0, 10));
    assert.deepEqual(await searchKeys(store, ["a"], { offset: 28 }), ["71", "70", "last"]);
    assert.deepEqual(await searchKeys(store, ["a"], { filter: { n: 29 }, limit: 1, offset: 1 }), [
      "last",
    ]);
  },

  async "a filter compares fields"(store) {
    await store.put(["a"], "x", { n: 1, tags: ["t"], day: "2026-01-05", at: new Date(5) });
    await store.put(["a"], "y", { n: 2, tags: [], day: "2026-02-01", at: new Date(9) });
    await store.put(["a"], "z", { n: null });
    const cases: [SearchOptions["filter"], string][] = [
      [{ n: 1 }, "x"],
      [{ n: "1" }, ""],
      [{ n: { $ne: 1 } }, "yz"],
      [{ n: { $gt: 1, $lte: 2 } }, "y"],
      [{ n: { $lt: 2 } }, "x"],
      [{ n: { $in: [2, null] } }, "yz"],
      [{ n: { $nin: [2] }, tags: { $eq: ["t"] } }, "x"],
      [{ day: { $gte: "2026-02-01" } }, "y"],
      [{ at: { $lt: new Date(9) } }, "x"],
    ];
    for (const [filter, expectedKeys] of cases) {
      assert.equal(
        (await searchKeys(store, ["a"], { filter })).join(""),
        expectedKeys,
        JSON.stringify(filter),
      );
    }
  },

  async "namespaces are listed by prefix, suffix and depth"(store) {
    for (const path of ["b/1/x", "a/2/y", "a/1/x", "a/1/y", "a"])
      await store.put(path.split("/"), "k", {});
    const listPaths = async (options: Parameters<BaseStore["listNamespaces"]>[0]) =>
      (await store.listNamespaces(options)).map((labels) => labels.join("/"));
    assert.deepEqual(await listPaths({ limit: 2, offset: 1 }), ["a/1/x", "a/1/y"]);
    assert.deepEqual(await listPaths({ prefix: ["*", "1"], suffix: ["x"] }), ["a/1/x", "b/1/x"]);
    assert.deepEqual(await listPaths({ prefix: ["a"], maxDepth: 2 }), ["a", "a/1", "a/2"]);
  },

  async "a batch runs in order, and one with an invalid item writes nothing"(store) {
    const itemId = { namespace: ["a"], key: "k" };
    const [, item] = await store.batch([{ ...itemId, value: { n: 1 } }, itemId]);
    assert.deepEqual(item?.value, { n: 1 });
    const invalidPut = { ...itemId, key: "bad", value: { call() {} } };
    await assert.rejects(store.batch([{ ...itemId, value: null }, invalidPut]), {
      code: "UNSTORABLE_VALUE",
    });
    assert.deepEqual(await searchKeys(store, []), ["k"]);
  },

  async "invalid arguments are rejected with a specific error code"(store) {
    for (const namespace of [[], [""], ["a.b"], [undefined], "a"]) {
      await assert.rejects(store.put(namespace as string[], "k", {}), {
        code: "INVALID_NAMESPACE",
      });
    }
    await assert.rejects(store.search([undefined as never]), { code: "INVALID_NAMESPACE" });
    await assert.rejects(store.put(["a"], "k", undefined as never), { code: "INVALID_ITEM" });
    await assert.rejects(store.put(["a"], "k".repeat(600), {}), { code: "INVALID_ITEM" });
    await assert.rejects(store.search([], { limit: -1 }), { code: "INVALID_OPTION" });
    const filter = { n: { $gtee: 1 } };
    await assert.rejects(store.search([], { filter }), {
      code: "INVALID_FILTER",
      message: /"\$gte"/,
    });
  },
};
