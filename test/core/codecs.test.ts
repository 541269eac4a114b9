import { join } from "node:path";
import { MemorySaver } from "edgewise";
import { SqliteSaver } from "edgewise/sqlite";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { findCodecByName, findCodecForValue } from "../../src/core/values/codec-registry.ts";
import { isDeepEqual } from "../../src/core/values/deep-equal.ts";
import { toImmutable, toReadonlyView } from "../../src/core/values/immutable.ts";
import { createTempDirectory } from "../support/temp-directory.ts";
import { testCodecRoundTrips } from "./codec-round-trip.ts";

describe("MemorySaver", () => {
  testCodecRoundTrips(() => {
    const saver = new MemorySaver();
    return [saver, saver];
  });
});

describe("SqliteSaver", () => {
  testCodecRoundTrips(() => {
    const path = join(createTempDirectory(), "threads.db");
    const savers = [SqliteSaver.fromConnString(path), SqliteSaver.fromConnString(path)];
    for (const saver of savers) onTestFinished(() => saver.end());
    return savers;
  });
});

test.each([
  ["Float16Array", "ADw=", Float16Array.of(1)],
  ["Temporal.Instant", "1970-01-01T00:00:00.000000001Z", new Temporal.Instant(1n)],
  [
    "Temporal.ZonedDateTime",
    "1970-01-01T00:00:00+00:00[UTC]",
    new Temporal.ZonedDateTime(0n, "UTC"),
  ],
  ["Temporal.PlainDateTime", "2024-02-29T10:00:00", new Temporal.PlainDateTime(2024, 2, 29, 10)],
  ["Temporal.PlainDate", "2024-02-29", new Temporal.PlainDate(2024, 2, 29)],
  ["Temporal.PlainTime", "10:30:00", new Temporal.PlainTime(10, 30)],
  ["Temporal.PlainYearMonth", "2024-02-01[u-ca=iso8601]", new Temporal.PlainYearMonth(2024, 2)],
  ["Temporal.PlainMonthDay", "1972-02-29[u-ca=iso8601]", new Temporal.PlainMonthDay(2, 29)],
  ["Temporal.Duration", { milliseconds: 1500 }, Temporal.Duration.from({ milliseconds: 1500 })],
])("the stored data of %s is %j", (expectedName, expectedData, value) => {
  const codec = findCodecForValue(value);
  expect([codec.name, codec.toData(value)]).toEqual([expectedName, expectedData]);
});

test.each([0, 1, 2, 3, 256])(
  "%i bytes use the padded base64 of format 1, as btoa does",
  (length) => {
    const bytes = Uint8Array.from({ length }, (_, index) => 255 - index);
    const base64 = btoa(String.fromCharCode(...bytes));
    expect(findCodecByName("Uint8Array").toData(bytes)).toBe(base64);
    expect(findCodecByName("Uint8Array").fromData(base64)).toEqual(bytes);
    expect(findCodecByName("ArrayBuffer").fromData(base64).byteLength).toBe(length);
  },
);

describe("a Temporal value", () => {
  test("is copied once, and then shared by all readers", () => {
    const date = new Temporal.PlainDate(2024, 2, 29);
    const value = toImmutable({ date });
    expect(toReadonlyView(value)).toBe(value);
    expect([Object.isFrozen(value.date), Object.isFrozen(date)]).toEqual([true, false]);
  });

  test("is compared by content", () => {
    const { from } = Temporal.Duration;
    expect(isDeepEqual(from({ minutes: 60 }), from({ minutes: 60 }))).toBe(true);
    expect(isDeepEqual(from({ minutes: 60 }), from({ hours: 1 }))).toBe(false);
  });
});

test("without Temporal, the root entry runs graphs and accepts a polyfill's class", async () => {
  vi.stubGlobal("Temporal", undefined);
  onTestFinished(() => void vi.unstubAllGlobals());
  delete globalThis.Temporal;
  vi.resetModules();
  const { Annotation, END, registerClass, START, StateGraph, MemorySaver } = await import(
    "edgewise"
  );
  const registry = await import("../../src/core/values/codec-registry.ts");
  expect(registry.findCodecByName("Temporal.Instant")).toBeUndefined();

  class Instant {
    epochMilliseconds = 1;
  }
  registerClass(Instant, { name: "Temporal.Instant" });
  const graph = new StateGraph(Annotation.Root({ time: Annotation() }))
    .addEdge(START, END)
    .compile({ checkpointer: new MemorySaver() });
  const config = { configurable: { thread_id: "thread" } };
  await graph.invoke({ time: new Instant() }, config);
  expect((await graph.getState(config)).values.time).toStrictEqual(new Instant());
});
