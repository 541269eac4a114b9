import { HumanMessage } from "@langchain/core/messages";
import { expect, test } from "vitest";
import "edgewise/langchain";
import { computeDigest } from "../../src/runtime/digest.ts";

function hasStableDigest(createValue) {
  const [firstId, secondId] = [crypto.randomUUID(), crypto.randomUUID()];
  return computeDigest(createValue(firstId)) === computeDigest(createValue(secondId));
}

class Order {
  currency = "usd";
  #id;
  constructor(id) {
    this.#id = id;
  }
  get id() {
    return this.#id;
  }
  get invoice() {
    throw new Error("not loaded");
  }
}

test.each([
  ["a plain message", (id) => ({ id, role: "user", content: "Hello" })],
  ["a LangChain message", (id) => new HumanMessage({ id, content: "Hello" })],
])("the generated id of %s does not change its digest", (_kind, createValue) => {
  expect(hasStableDigest(createValue)).toBe(true);
});

test.each([
  ["a record that has content", (id) => ({ id, content: "Hello" })],
  ["a record that has a type and content", (id) => ({ id, type: "post", content: "Hello" })],
  ["an instance with a private field and a getter", (id) => new Order(id)],
  ["an instance that inherits that getter", (id) => new (class extends Order {})(id)],
])("the id of %s changes its digest", (_kind, createValue) => {
  expect(hasStableDigest(createValue)).toBe(false);
  expect(computeDigest(createValue("a"))).toBe(computeDigest(createValue("a")));
});
