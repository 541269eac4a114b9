import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseExactJson } from "../../src/protocol/exact-json.ts";

test("parses whatever JSON.stringify writes", () => {
  const values = fc.oneof(fc.jsonValue(), fc.double({ noNaN: true, noDefaultInfinity: true }));
  fc.assert(
    fc.property(values, (value) => {
      const text = JSON.stringify(value);
      expect(parseExactJson(text)).toEqual(JSON.parse(text));
    }),
  );
});

test.each([
  "9007199254740991",
  "100000000000000000000",
  "0.10000000000000001",
  "1.50000000000000000000",
  "0e999",
  '"1234567890123456789"',
])("accepts %s", (text) => {
  expect(parseExactJson(text)).toBe(JSON.parse(text));
});

test.each([
  ['{"id": 1234567890123456789}', "$.id"],
  ['{"a": [0, {"b c": -9007199254740993}], "z": 1e999}', '$.a[1]["b c"]'],
  ['{"": [1e999]}', '$[""][0]'],
  ["[1e-999]", "$[0]"],
  ["[12345678901234567.5]", "$[0]"],
  ["0.1234567890123456789", "$"],
])("rejects the inexact number in %s, with its path", (text, path) => {
  expect(() => parseExactJson(text)).toThrow(
    expect.objectContaining({
      kind: "inexactNumber",
      message: expect.stringContaining(` at ${path} `),
    }),
  );
});

test.each([
  ['{\n  "a": x\n}', 'Unexpected token "x" at line 2, column 8.'],
  ["[1,\r\n2,\r]", 'Unexpected token "]" at line 3, column 1.'],
  ['{"a": tru}', 'Unexpected token "}" at line 1, column 10.'],
  ["[😀]", 'Unexpected token "😀" at line 1, column 2.'],
  ["NaN", 'Unexpected token "N" at line 1, column 1.'],
  ['{"a":\n', "Unexpected end at line 2, column 1."],
  ["{'a': 1}", "Expected property name or '}' at line 1, column 2."],
  ["{}\n{}", "Unexpected non-whitespace character after JSON at line 2, column 1."],
])("reports the line and column of the syntax error in %j", (text, message) => {
  expect(() => parseExactJson(text)).toThrow(expect.objectContaining({ kind: "syntax", message }));
});
