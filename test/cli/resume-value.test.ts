import { expect, test } from "vitest";
import { parseResumeValue } from "../../src/cli/run/resume-value.ts";

const createInterrupt = (response_schema) => ({ id: "id", value: "Continue?", response_schema });

test.each([
  ['{"a":1}', undefined, { a: 1 }],
  ["12", undefined, 12],
  ["-1.5e3", undefined, -1500],
  ["007", undefined, "007"],
  ["null", undefined, null],
  ["False", undefined, false],
  ['"no"', undefined, "no"],
  [" teal ", undefined, "teal"],
  ["no", { type: "boolean" }, false],
  ["Y", { type: "boolean" }, true],
  ["no", { enum: ["yes", "no"] }, "no"],
  ["1234567890123456789", { type: "string" }, "1234567890123456789"],
])("%s with schema %j is parsed as %j", (input, schema, expected) => {
  expect(parseResumeValue(input, createInterrupt(schema))).toEqual(expected);
});

test.each([
  ["no", undefined, 'Enter false for the boolean, or "no" with its quotes'],
  ["maybe", { type: "boolean" }, "Enter yes or no."],
  ["YES_OR_NO", { type: "boolean" }, "Replace YES_OR_NO"],
  ['{"a":', undefined, "Unexpected end at line 1, column 6."],
  ["1234567890123456789", undefined, "cannot be represented exactly"],
])("%s with schema %j is rejected", (input, schema, expectedMessage) => {
  expect(() => parseResumeValue(input, createInterrupt(schema))).toThrow(expectedMessage);
});
