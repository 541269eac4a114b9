import type { GraphDefinition, PlanOptions, Subgraph } from "../core/plan/definition.ts";
import type { Plan } from "../core/plan/plan.ts";
import type { BaseStore } from "./base-store.ts";
import type { RunConfig } from "./run-config.ts";

/** A compiled graph without its type parameters. */
export interface ExecutableGraph extends Subgraph {
  readonly definition: GraphDefinition;
  readonly options: PlanOptions;
  readonly plan: Plan;
  /** For a subgraph, `true` retains its state between calls, and `false` saves none of it. */
  readonly checkpointer: object | boolean | undefined;
  readonly store: BaseStore | undefined;
  /** The config from `withConfig`. */
  readonly defaults: RunConfig | undefined;
}
