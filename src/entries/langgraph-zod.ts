/** `edgewise/langgraph/zod`. Like LangGraph's, it adds a `langgraph` property to Zod 3 schemas. */
import { ZodType } from "zod/v3";
import type { FieldMeta } from "../core/schema/field-meta.ts";
import { schemaMetaRegistry } from "../integrations/langchain/zod.ts";

export * from "./langgraph.ts";

type ReducerMeta = NonNullable<FieldMeta["reducer"]>;

Object.defineProperty(ZodType.prototype, "langgraph", {
  configurable: true,
  get(this: ZodType) {
    const attachMeta = (extraMeta: FieldMeta): ZodType => {
      schemaMetaRegistry.extend(this, (meta) => ({ ...meta, ...extraMeta }));
      return this;
    };
    return {
      reducer: (fn: ReducerMeta["fn"], schema?: ReducerMeta["schema"]) =>
        attachMeta({ reducer: { fn, schema } }),
      metadata: (jsonSchemaExtra: FieldMeta["jsonSchemaExtra"]) => attachMeta({ jsonSchemaExtra }),
    };
  },
});
