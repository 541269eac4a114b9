import type { TypeCodec } from "./type-codec.ts";

interface TemporalClass<Value> {
  readonly prototype: Value;
  from(data: never): Value;
}

const DURATION_UNITS = [
  "years",
  "months",
  "weeks",
  "days",
  "hours",
  "minutes",
  "seconds",
  "milliseconds",
  "microseconds",
  "nanoseconds",
] as const;

/** By default, the data is the ISO 8601 string of the value. */
function createTemporalCodec<Value extends { readonly [Symbol.toStringTag]: string }>(
  type: TemporalClass<Value>,
  toData: (value: Value) => unknown = String,
  fromData: (data: never) => Value = (data) => type.from(data),
): TypeCodec<Value> {
  const { prototype } = type;
  return {
    name: prototype[Symbol.toStringTag],
    prototype,
    toData,
    fromData,
    isImmutable: true,
    dropsProperties: true,
  };
}

/** Returns the nonzero fields, since the string form would turn 1,500 ms into 1 s and 500 ms. */
function getDurationFields(duration: Temporal.Duration): Record<string, number> {
  const units = DURATION_UNITS.filter((unit) => duration[unit] !== 0);
  // `Duration.from` requires at least one field.
  if (units.length === 0) units.push("seconds");
  return Object.fromEntries(units.map((unit) => [unit, duration[unit]]));
}

/** A year-month or month-day has a hidden reference date, which `equals` compares. */
function formatWithReferenceDate(value: Temporal.PlainYearMonth | Temporal.PlainMonthDay): string {
  return value.toString({ calendarName: "always" });
}

/** `from` would reset the reference date, so the fields are parsed for the constructor instead. */
function parseReferenceDate(
  text: string,
): [year: number, month: number, day: number, calendar: string] {
  const match = /^([+-]?\d+)-(\d\d)-(\d\d)\[u-ca=(.+)\]$/.exec(text);
  if (!match) throw new RangeError("Expected an ISO 8601 date with a calendar annotation.");
  const [, year, month, day, calendar = ""] = match;
  return [Number(year), Number(month), Number(day), calendar];
}

/** Empty on a platform that has no Temporal. */
export const TEMPORAL_CODECS: readonly TypeCodec[] = globalThis.Temporal
  ? [
      createTemporalCodec(Temporal.Instant),
      createTemporalCodec(Temporal.ZonedDateTime),
      createTemporalCodec(Temporal.PlainDateTime),
      createTemporalCodec(Temporal.PlainDate),
      createTemporalCodec(Temporal.PlainTime),
      createTemporalCodec(Temporal.Duration, getDurationFields),
      createTemporalCodec(Temporal.PlainYearMonth, formatWithReferenceDate, (text) => {
        const [year, month, day, calendar] = parseReferenceDate(text);
        return new Temporal.PlainYearMonth(year, month, calendar, day);
      }),
      createTemporalCodec(Temporal.PlainMonthDay, formatWithReferenceDate, (text) => {
        const [year, month, day, calendar] = parseReferenceDate(text);
        return new Temporal.PlainMonthDay(month, day, calendar, year);
      }),
    ]
  : [];
