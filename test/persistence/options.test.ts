import { InMemoryStore, MemorySaver, registerClass } from "edgewise";
import { PostgresSaver, PostgresStore } from "edgewise/postgres";
import { SqliteSaver, SqliteStore } from "edgewise/sqlite";
import { expect, test } from "vitest";

const pool = { query: () => expect.unreachable() };
const store = new InMemoryStore();

test.for([
  ['MemorySaver() has no option "ttl"', () => new MemorySaver({ ttl: 1 })],
  ['SqliteSaver() has no option "schema"', () => new SqliteSaver(":memory:", { schema: "a" })],
  ['Did you mean "schema"?', () => new PostgresSaver(pool, { shema: "a" })],
  ['PostgresSaver() has no option "ttl"', () => new PostgresSaver(pool, undefined, { ttl: 1 })],
  ["and no serializer", () => new PostgresSaver(pool, { dumpsTyped() {} }, { schema: "a" })],
  ['InMemoryStore() has no option "dims"', () => new InMemoryStore({ dims: 3 })],
  ['SqliteStore() has no option "ttl"', () => new SqliteStore(":memory:", { ttl: 1 })],
  ['PostgresStore() has no option "ttl"', () => new PostgresStore(pool, { ttl: 1 })],
  ['index has no option "field"', () => new InMemoryStore({ index: { dims: 3, field: "a" } })],
  ['search() has no option "filters"', () => store.search(["a"], { filters: { user: "ann" } })],
  ['listNamespaces() has no option "depth"', () => store.listNamespaces({ depth: 1 })],
  ['put() has no option "ttl"', () => store.put(["a"], "k", {}, undefined, { ttl: 1 })],
  ['registerClass() has no option "toJSON"', () => registerClass(class Order {}, { toJSON() {} })],
])("an unknown option is rejected: %s", async ([expectedMessage, useOption]) => {
  await expect(Promise.try(useOption)).rejects.toMatchObject({
    code: "INVALID_OPTION",
    message: expect.stringContaining(expectedMessage),
  });
});
