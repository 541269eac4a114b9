import assert from "node:assert/strict";
import type { BaseStore } from "edgewise";
import { measureTime } from "../../harness/measure.ts";
import { libraries, type Measurement } from "../../harness/suite.ts";
import { type Backend, createSchemaName, type Shared, type SideName } from "./savers.ts";

const USER_COUNT = 100;
const ITEMS_PER_USER = 20;

const getNamespace = (user: number) => ["users", `user-${user % USER_COUNT}`, "notes"];
const createNote = (id: number) => ({
  text: `Note ${id} `.padEnd(200, "lorem ipsum "),
  topic: id % 4,
});

/** `run` returns a count, which must equal `expected`. */
interface StoreWork {
  run(store: BaseStore, call: number): Promise<number>;
  readonly expected: number;
}

export const putThenGet: StoreWork = {
  async run(store, call) {
    await store.put(getNamespace(call), "note-0", { ...createNote(0), call });
    return (await store.get(getNamespace(call), "note-0"))?.value.call - call;
  },
  expected: 0,
};

export const filteredSearch: StoreWork = {
  run: async (store, call) =>
    (await store.search(getNamespace(call), { filter: { topic: 1 } })).length,
  expected: ITEMS_PER_USER / 4,
};

export async function timeStore(
  work: StoreWork,
  side: SideName,
  backend: Backend,
  shared: Shared,
): Promise<Measurement> {
  const store = await openStore(side, backend, shared);
  for (let id = 0; id < ITEMS_PER_USER; id++) {
    const users = Array.from({ length: USER_COUNT }, (_, user) => user);
    await Promise.all(
      users.map((user) => store.put(getNamespace(user), `note-${id}`, createNote(id))),
    );
  }
  let calls = 0;
  const measurement = await measureTime({
    run: () => work.run(store, calls++),
    check: (count) => assert.equal(count, work.expected),
  });
  await store.stop();
  return measurement;
}

async function openStore(side: SideName, backend: Backend, shared: Shared): Promise<BaseStore> {
  if (backend === "memory") return new (await libraries[side]()).InMemoryStore();
  if (backend === "SQLite") {
    const { SqliteStore } = await import("edgewise/sqlite");
    return SqliteStore.fromConnString(`${shared.directory}/${createSchemaName()}.db`);
  }
  const { PostgresStore } = await (side === "edgewise"
    ? import("edgewise/postgres")
    : import("@langchain/langgraph-checkpoint-postgres/store"));
  const store = PostgresStore.fromConnString(shared.postgresUrl as string, {
    schema: createSchemaName(),
  });
  await store.setup();
  return store as BaseStore;
}
