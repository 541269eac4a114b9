import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const ENGINE_PATH = /^(core|diagram|runtime|persistence|graph)\//;
/** Matches the first argument of an error constructor. */
const THROWN_CODE = /(?:Error|super)\(\s*"([A-Z_]{4,})"/g;
/** The engine also throws through helper functions, so any string of this form is a code there. */
const ANY_CODE = /"([A-Z]+(?:_[A-Z]+)+)"/g;
/** Codes of SQLite and Node, which the engine reads but does not throw. */
const EXTERNAL_CODE = /^(SQLITE|ERR)_/;

const sources = readdirSync("src", { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .map((path) => ({ path, text: readFileSync(`src/${path}`, "utf8") }));
const findCodes = (text, pattern) => [...text.matchAll(pattern)].map(([, code]) => code);
const documentedCodes = findCodes(readFileSync("docs/errors.md", "utf8"), /^\| `([A-Z_]+)` \|/gm);

test("docs/errors.md has a row for every code", () => {
  const thrownCodes = sources
    .flatMap(({ path, text }) => [
      findCodes(text, THROWN_CODE),
      ENGINE_PATH.test(path) ? findCodes(text, ANY_CODE) : [],
    ])
    .flat()
    .filter((code) => !EXTERNAL_CODE.test(code));
  expect(thrownCodes).toContain("UNKNOWN_KEY");
  expect([...new Set(thrownCodes)].filter((code) => !documentedCodes.includes(code))).toEqual([]);
});

test("docs/errors.md has no row for a code that the source lacks", () => {
  const isInSource = (code) => sources.some(({ text }) => text.includes(`"${code}"`));
  expect(documentedCodes.filter((code) => !isInSource(code))).toEqual([]);
});
