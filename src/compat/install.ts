/** Importing this module adds LangGraph's optional features to every graph in the process. */
import "../integrations/langchain/install.ts";
import { GraphValueError } from "../core/errors/graph-errors.ts";
import { CompiledStateGraph } from "../graph/compiled-state-graph.ts";
import { setCheckpointerAdapter } from "../runtime/get-checkpointer.ts";
import { installNodeCache } from "./cache/cached-calls.ts";
import { installStreamEventsV3 } from "./events/stream-events.ts";
import { getSaverAdapter } from "./threads/adapter/saver-adapter.ts";

/** The properties that LangGraph reads from a compiled graph on each call, and their replacements. */
const FIX_BY_PROPERTY: Readonly<Record<string, string>> = {
  interruptBefore: "Pass it to compile(), or in the call's config.",
  interruptAfter: "Pass it to compile(), or in the call's config.",
  cache: "Pass it to compile().",
  retryPolicy: "Pass it to the builder's setNodeDefaults().",
  stepTimeout: "Pass a timeout to the builder's setNodeDefaults().",
  streamMode: "Pass it to stream().",
  config: "Use withConfig().",
};

/** Makes assignment throw, because an ignored `interruptBefore` would skip an approval. */
function installPropertyGuards(): void {
  for (const [property, fix] of Object.entries(FIX_BY_PROPERTY)) {
    Object.defineProperty(CompiledStateGraph.prototype, property, {
      configurable: true,
      set(value: unknown) {
        if (value === undefined) return;
        throw new GraphValueError(
          "NOT_OFFERED",
          `Edgewise does not support assigning to a compiled graph's ${property}. ${fix}`,
        );
      },
    });
  }
}

installStreamEventsV3();
installNodeCache();
installPropertyGuards();
setCheckpointerAdapter(getSaverAdapter);
