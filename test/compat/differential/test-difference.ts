import { expect, test } from "vitest";
import { nonStrictFixture } from "../../support/graph-fixtures.ts";
import { langGraphFixture } from "../../support/langgraph-fixture.ts";
import { createThreadFixture, saverFixtures } from "../../support/thread-fixtures.ts";

/** Returns the result of `action`, or the name and message of the error that it throws. */
export const captureOutcome = (action) =>
  Promise.try(action).catch((error) => ({ errorName: error.name, message: error.message }));

/** Returns a matcher for the outcome of an action that throws. */
export const matchError = (errorName, messagePattern = /./) => ({
  errorName,
  message: expect.stringMatching(messagePattern),
});

/**
 * Tests one row of docs/coming-from-langgraph.md, by running `program` on each library. With
 * `isStrictOnly`, a graph compiled with `strict: false` must have the `langGraph` outcome.
 */
export function testDifference(title, program, { langGraph, edgewise, isStrictOnly = false }) {
  const nonStrictOutcome = isStrictOnly ? langGraph : edgewise;
  test.each([
    ["LangGraph", createThreadFixture(langGraphFixture), langGraph],
    ...saverFixtures.map(([saverName, fixture]) => [`Edgewise (${saverName})`, fixture, edgewise]),
    ["Edgewise with strict: false", createThreadFixture(nonStrictFixture), nonStrictOutcome],
  ])(`${title}: %s`, async (_library, fixture, expected) => {
    expect(await captureOutcome(() => program(fixture))).toEqual(expected);
  });
}
