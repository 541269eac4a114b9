import { expect, test } from "vitest";
import {
  escapeSseData,
  formatSseEvent,
  readSseEvents,
  SSE_HEARTBEAT,
} from "../../src/protocol/sse.ts";

/** Parses `text`, delivered as UTF-8 in chunks of `chunkSize` bytes. */
async function parseInChunks(text, chunkSize) {
  const bytes = new TextEncoder().encode(text);
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkSize) }, (_, index) =>
    bytes.slice(index * chunkSize, (index + 1) * chunkSize),
  );
  return (await Array.fromAsync(readSseEvents(ReadableStream.from(chunks)))).flat();
}

test("an event has a line for each field that is present", () => {
  expect(formatSseEvent("values", "{}", 7)).toBe("id: 7\nevent: values\ndata: {}\n\n");
  expect(formatSseEvent(undefined, "null")).toBe("data: null\n\n");
});

test.each([1, 2, 7, 1000])("events survive a round trip in chunks of %i bytes", async (size) => {
  const json = JSON.stringify({ text: "data: Tromsø 🌊\u2028" });
  const text = formatSseEvent("updates|a:1", json, 1) + SSE_HEARTBEAT + formatSseEvent("end", "{}");
  expect(await parseInChunks(text, size)).toEqual([
    { id: "1", event: "updates|a:1", data: json },
    {},
    { event: "end", data: "{}" },
  ]);
});

test("line breaks in a name or in escaped data cannot inject a field or an event", async () => {
  const text = formatSseEvent("a\n\nid: 9", escapeSseData("one\r\n\nevent: two\rthree"));
  expect(await parseInChunks(text, 1000)).toEqual([
    { event: "a  id: 9", data: "one\n\nevent: two\nthree" },
  ]);
});

test("an event that the stream ends in the middle of is discarded", async () => {
  expect(await parseInChunks('data: 1\n\ndata: {"a"', 1000)).toEqual([{ data: "1" }]);
});
