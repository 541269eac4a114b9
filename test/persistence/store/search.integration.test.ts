import { inspect } from "node:util";
import { InMemoryStore as LangGraphStore } from "@langchain/langgraph";
import { InMemoryStore } from "edgewise";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { describeEachDatabase } from "../database-fixtures.ts";
import { SEEDED_RUNS } from "../value-arbitraries.ts";

/** Embeds a text as the counts of three words. */
function createWordCountEmbeddings() {
  const embed = (text) => ["cat", "dog", "fish"].map((word) => text.split(word).length - 1);
  return {
    embedDocuments: vi.fn(async (texts) => texts.map(embed)),
    embedQuery: async (text) => embed(text),
  };
}

function defineSemanticSearchTests(createStore) {
  const searchScores = async (store, options) =>
    (await store.search(["pets"], options)).map(({ key, score }) => [key, score?.toFixed(2)]);

  test("items are ranked by their best field, and those without a vector come last", async () => {
    const store = await createStore({
      index: { dims: 3, embeddings: createWordCountEmbeddings(), fields: ["notes[*]"] },
    });
    await store.put(["pets"], "hidden", { notes: ["cat"] }, false);
    await store.put(["pets"], "dog", { notes: ["dog"], kind: 1 });
    await store.put(["pets"], "both", { notes: ["fish", "cat dog"], kind: 1 });
    await store.put(["pets"], "cat", { title: "cat" }, ["title"]);
    const expectedScores = [
      ["cat", "1.00"],
      ["both", "0.71"],
      ["dog", "0.00"],
      ["hidden", undefined],
    ];
    expect(await searchScores(store, { query: "cat" })).toEqual(expectedScores);
    expect(await searchScores(store, { query: "cat", limit: 1 })).toEqual([expectedScores[0]]);
    expect(await searchScores(store, { query: "cat", offset: 1, filter: { kind: 1 } })).toEqual([
      expectedScores[2],
    ]);
    await store.put(["pets"], "cat", { title: "cat" }, false);
    expect((await searchScores(store, { query: "cat" }))[0]).toEqual(expectedScores[1]);
  });

  test("a model with the wrong dimensions is rejected, and nothing is written", async () => {
    const store = await createStore({
      index: { dims: 4, embeddings: createWordCountEmbeddings() },
    });
    await expect(store.put(["pets"], "k", {})).rejects.toMatchObject({ code: "WRONG_DIMENSIONS" });
    expect(await store.get(["pets"], "k")).toBeNull();
  });
}

function defineSearchTests(createStore) {
  defineSemanticSearchTests(createStore);
  const searchKeys = async (store, options) =>
    (await store.search(["ann"], options)).map(({ key }) => key);

  test("a filter follows dotted paths, and ignores the order of keys", async () => {
    const store = await createStore();
    const who = { role: "admin", team: { name: "ops", size: 4 } };
    await store.put(["ann"], "a", { who, tags: ["x", "y"], ids: new Set([1, 2]) });
    await store.put(["ann"], "b", { who: { role: "guest" }, tags: ["y", "x"] });
    await store.put(["ann"], "c", { who: { role: "admin" }, "who.role": "literal" });
    await store.put(["ann"], "d", { who: null });
    const reordered = { team: { size: 4, name: "ops" }, role: "admin" };
    for (const [filter, expectedKeys] of [
      [{ "who.role": "admin" }, "a"],
      [{ "who.role": "literal" }, "c"],
      [{ "who.team.size": { $gt: 3 } }, "a"],
      [{ "tags.0": "y" }, "b"],
      [{ "who.constructor": { $ne: undefined } }, ""],
      [{ who: reordered }, "a"],
      [{ who: { $in: [reordered] } }, "a"],
      [{ who: { $ne: reordered } }, "bcd"],
      [{ who: { role: "admin" } }, "c"],
      [{ tags: ["x", "y"] }, "a"],
      [{ ids: new Set([2, 1]) }, "a"],
    ]) {
      expect((await searchKeys(store, { filter })).join(""), inspect(filter)).toBe(expectedKeys);
    }
    await expect(searchKeys(store, { filter: { $or: [{ who }] } })).rejects.toMatchObject({
      code: "INVALID_FILTER",
    });
  });

  test("an item with a regex match is rejected, because its groups would be lost", async () => {
    const store = await createStore();
    const value = { matches: [/(?<year>\d+)/.exec("2027")] };
    await expect(store.put(["ann"], "k", value)).rejects.toMatchObject({
      code: "EXTRA_PROPERTIES",
    });
    expect(await searchKeys(store, {})).toEqual([]);
  });

  test("without an index, a query ranks items by matching words", async () => {
    const store = await createStore();
    for (let index = 0; index < 25; index++) await store.put(["ann"], `k${index}`, { text: "-" });
    await store.put(["ann"], "car", { text: "drives to work", kind: "travel" });
    await store.put(["ann"], "snack", { likes: [{ text: "salted\nPEANUTS" }] });
    await store.put(["ann"], "allergy", { text: "Allergic to peanuts." });
    await store.put(["ann"], "city", { text: "住在北京" });
    const query = "allergic to peanuts?";
    const results = await store.search(["ann"], { query, limit: 4 });
    expect(results.map(({ key, score }) => [key, score])).toEqual([
      ["allergy", 1],
      ["snack", 7 / 17],
      ["car", 2 / 17],
      ["k0", 0],
    ]);
    expect(await searchKeys(store, { query, limit: 1, offset: 1 })).toEqual(["snack"]);
    expect(await searchKeys(store, { query, filter: { kind: "travel" } })).toEqual(["car"]);
    for (const [otherQuery, expectedKey] of [
      ["北京", "city"],
      ["likes", "snack"],
      ["my car", "car"],
      ["?", "k0"],
    ]) {
      expect(await searchKeys(store, { query: otherQuery, limit: 1 })).toEqual([expectedKey]);
    }
  });
}

describe("memory", () => defineSearchTests((options) => new InMemoryStore(options)));
describeEachDatabase((createFixture) =>
  defineSearchTests(async (options) => (await createFixture()).createStore(options)),
);

describe("compared with LangGraph's InMemoryStore", () => {
  const paths = ["$", "a.b", "list[0]", "list[-1].c", "list[*].c", "a.*", "{title,a.b}", "absent"];

  test.for(paths)("the field %s embeds the same texts", async (path) => {
    const value = { title: "t", a: { b: 1, o: { deep: true } }, list: [{ c: "x" }, { c: "y" }] };
    const getEmbeddedTexts = async (Store) => {
      const embeddings = createWordCountEmbeddings();
      await new Store({ index: { dims: 3, embeddings, fields: [path] } }).put(["n"], "k", value);
      return embeddings.embedDocuments.mock.calls[0]?.[0].sort();
    };
    expect(await getEmbeddedTexts(InMemoryStore)).toEqual(await getEmbeddedTexts(LangGraphStore));
  });

  test("random items produce the same matches and namespaces", async () => {
    const namespaceArbitrary = (...extraLabels) =>
      fc.array(fc.constantFrom("a", "ab", "B", "a-1", ...extraLabels), {
        minLength: 1,
        maxLength: 3,
      });
    const puts = fc.array(
      fc.tuple(namespaceArbitrary(), fc.constantFrom("x", "y"), fc.record({ n: fc.nat(3) })),
    );
    const condition = fc.dictionary(fc.constantFrom("$eq", "$ne", "$gt", "$lte"), fc.nat(3), {
      minKeys: 1,
    });
    const listOptions = fc.record(
      {
        prefix: namespaceArbitrary("*"),
        suffix: namespaceArbitrary("*"),
        maxDepth: fc.constantFrom(1, 2),
      },
      { requiredKeys: [] },
    );
    await fc.assert(
      fc.asyncProperty(
        puts,
        namespaceArbitrary(),
        fc.oneof(fc.nat(3), condition),
        listOptions,
        async (items, prefix, n, options) => {
          const runQueries = async (store) => {
            for (const item of items) await store.put(...item);
            const searchResults = await store.search(prefix.slice(0, 1), { filter: { n } });
            const matches = searchResults.map(
              ({ namespace, key, value }) => `${namespace} ${key} ${value.n}`,
            );
            return [matches.sort(), await store.listNamespaces(options)];
          };
          expect(await runQueries(new InMemoryStore())).toEqual(
            await runQueries(new LangGraphStore()),
          );
        },
      ),
      SEEDED_RUNS,
    );
  });
});
