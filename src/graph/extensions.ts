import { GraphValueError } from "../core/errors/graph-errors.ts";

/** An integration augments this with the types of the members that it passes to `extendGraphs`. */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging.
// biome-ignore lint/correctness/noUnusedVariables: the merged members use them.
export interface GraphExtensions<Input, Output, Config> {}

/** The base class of compiled graphs. Extensions are installed on it, so they cannot shadow a method. */
export class Extensible {}

/** Adds the methods and getters of `members` to all compiled graphs, including existing ones. */
export function extendGraphs(members: object): void {
  for (const [name, member] of Object.entries(Object.getOwnPropertyDescriptors(members))) {
    Object.defineProperty(Extensible.prototype, name, { ...member, enumerable: false });
  }
}

function createMissingIntegrationMethod(method: string): () => never {
  return () => {
    throw new GraphValueError(
      "NEEDS_LANGCHAIN",
      `${method}() is part of the LangChain integration. Add: import "edgewise/langchain".`,
    );
  };
}

extendGraphs({
  pipe: createMissingIntegrationMethod("pipe"),
  streamEvents: createMissingIntegrationMethod("streamEvents"),
});
