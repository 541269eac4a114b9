import * as langGraph from "@langchain/langgraph";
import { createFixture, nonStrictFixture, strictFixture } from "./graph-fixtures.ts";

export const langGraphFixture = createFixture(langGraph);

/** Rows for `describe.each`, for behaviour that both libraries share in strict and non-strict mode. */
export const allFixtures = [
  ["Edgewise", strictFixture],
  ["Edgewise with strict: false", nonStrictFixture],
  ["LangGraph", langGraphFixture],
];
