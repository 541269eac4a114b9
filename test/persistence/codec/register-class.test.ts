import { registerClass } from "edgewise";
import { expect, test } from "vitest";
import { createSqliteFixture } from "../database-fixtures.ts";
import { compileLogGraph, THREAD_CONFIG } from "../log-graph.ts";

async function saveAndLoad(value) {
  const { createSaver } = await createSqliteFixture();
  await compileLogGraph(createSaver()).invoke({ value }, THREAD_CONFIG);
  return (await compileLogGraph(createSaver()).getState(THREAD_CONFIG)).values.value;
}

test("by default an instance is saved as its properties, and loaded without calling its constructor", async () => {
  let constructorCallCount = 0;
  class Order {
    createdAt = new Date(++constructorCallCount);
  }
  registerClass(Order);
  const order = new Order();
  expect(await saveAndLoad(order)).toStrictEqual(order);
  expect(constructorCallCount).toBe(1);
});

test("a class with private fields or a built-in base class needs toData and fromData", () => {
  class Secret {
    #pin = 1;
    read = () => this.#pin;
  }
  class Bag extends Map {}
  for (const type of [Secret, Bag])
    expect(() => registerClass(type)).toThrow(/toData and fromData/);
});

test("a registered name is reused only by a reloaded class, or explicitly", async () => {
  const defineClass = () =>
    class Receipt {
      total = 1;
    };
  const [First, Reloaded] = [defineClass(), defineClass()];
  const Other = class Receipt {
    lines = [];
  };
  registerClass(First);
  expect(() => registerClass(Other)).toThrow(/already registered as "Receipt"/);
  expect(await saveAndLoad(new First())).toBeInstanceOf(First);
  registerClass(Reloaded);
  expect(await saveAndLoad(new First())).toBeInstanceOf(Reloaded);
  registerClass(Other, { name: "Receipt" });
  expect(await saveAndLoad(new Other())).toBeInstanceOf(Other);
});

test("an error keeps its class if that is registered, and otherwise its name and properties", async () => {
  class Declined extends RangeError {
    override name = "Declined";
    status = 402;
  }
  const unregisteredError = await saveAndLoad(new Declined("no"));
  expect(unregisteredError.constructor).toBe(RangeError);
  expect(unregisteredError).toMatchObject({ name: "Declined", message: "no", status: 402 });
  registerClass(Declined);
  expect(await saveAndLoad(new Declined("no"))).toBeInstanceOf(Declined);
});

test("a symbol key is rejected, because it cannot be stored", async () => {
  await expect(saveAndLoad({ [Symbol("hidden")]: 1 })).rejects.toThrow(/value\[Symbol\(hidden\)\]/);
});
