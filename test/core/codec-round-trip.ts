import { expect, test } from "vitest";
import { strictFixture } from "../support/graph-fixtures.ts";

const TEMPORAL_VALUES = [
  new Temporal.Instant(1_700_000_000_123_456_789n),
  // The two instants with this wall-clock time differ only in their offset.
  Temporal.ZonedDateTime.from("2024-11-03T01:30-04:00[America/New_York]"),
  Temporal.ZonedDateTime.from("2024-11-03T01:30-05:00[America/New_York][u-ca=japanese]"),
  // The offset, -00:44:30, is rounded in the string form.
  Temporal.ZonedDateTime.from("1970-01-01T00:00[Africa/Monrovia]"),
  Temporal.PlainDateTime.from("-000044-03-15T12:00:00.000000001"),
  Temporal.PlainDate.from("2024-02-29[u-ca=hebrew]"),
  Temporal.PlainTime.from("23:59:59.999999999"),
  Temporal.PlainYearMonth.from("+012024-02"),
  Temporal.PlainYearMonth.from({ year: 5784, monthCode: "M05L", calendar: "hebrew" }),
  new Temporal.PlainYearMonth(2024, 2, "iso8601", 15),
  Temporal.PlainMonthDay.from("02-29"),
  Temporal.PlainMonthDay.from({ monthCode: "M05L", day: 3, calendar: "hebrew" }),
  new Temporal.PlainMonthDay(2, 3, "iso8601", 2001),
];

const DURATION_FIELDS = [
  [0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
  [1, 2, 3, 4, 5, 6, 7, 8, 9, 10],
  [0, 0, 0, 0, 0, -90, 0, -1500, 0, -1e15],
];

const UNITS = "years months weeks days hours minutes seconds milliseconds microseconds nanoseconds";

/**
 * Defines the round-trip tests. `openCheckpointers` resolves to a writer and a reader of the same
 * storage. Temporal objects have no own properties, so `toEqual` alone could not tell them apart.
 */
export function testCodecRoundTrips(openCheckpointers) {
  async function saveAndLoad(value) {
    const [writer, reader] = await openCheckpointers();
    const builder = strictFixture.buildGraph("START > a > END", { a: () => ({ value }) });
    const config = { configurable: { thread_id: "thread" } };
    await builder.compile({ checkpointer: writer }).invoke({}, config);
    return (await builder.compile({ checkpointer: reader }).getState(config)).values.value;
  }

  test("restores Temporal dates and times", async () => {
    const loadedValues = await saveAndLoad(TEMPORAL_VALUES);
    for (const [index, value] of TEMPORAL_VALUES.entries()) {
      expect(loadedValues[index]).toBeInstanceOf(value.constructor);
      expect(loadedValues[index].equals(value), String(value)).toBe(true);
    }
  });

  test("restores each field of a Temporal.Duration, without balancing", async () => {
    const durations = await saveAndLoad(
      DURATION_FIELDS.map((fields) => new Temporal.Duration(...fields)),
    );
    expect(durations[0]).toBeInstanceOf(Temporal.Duration);
    const getFields = (duration) => UNITS.split(" ").map((unit) => duration[unit]);
    expect(durations.map(getFields)).toEqual(DURATION_FIELDS);
  });

  test("restores a Float16Array view", async () => {
    const view = Float16Array.of(7, 0.1, -0, 65504, Number.NaN, Number.NEGATIVE_INFINITY).subarray(
      1,
    );
    const loadedView = await saveAndLoad(view);
    expect(loadedView).toBeInstanceOf(Float16Array);
    expect([...loadedView]).toEqual([...view]);
  });
}
