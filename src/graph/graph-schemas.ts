import { rejectUnknownOptions } from "../core/options.ts";
import type { GraphDefinition } from "../core/plan/definition.ts";
import { AnnotatedField, AnnotationRoot, type SingleReducer } from "../core/schema/annotation.ts";
import { isFieldDeclaration } from "../core/schema/parse-fields.ts";
import { isStateDefinition, parseSchema } from "../core/schema/parse-schema.ts";
import { isStandardSchema } from "../core/schema/standard-schema.ts";
import { isPlainObject, type PlainObject } from "../core/values/plain-object.ts";

export type GraphSchemas = Pick<GraphDefinition, "state" | "input" | "output" | "context">;

const GRAPH_OPTIONS = [
  "state",
  "stateSchema",
  "input",
  "output",
  "context",
  "nodes",
  "interrupt",
  "writer",
];

/** An object of annotations, passed as the second argument, is a context schema. */
const isAnnotation = (value: unknown): boolean =>
  isFieldDeclaration(value) && !isStandardSchema(value);

/** Parses the arguments of every overload of the `StateGraph` constructor. */
export function parseGraphSchemas(stateOrInit: unknown, optionsOrContext: unknown): GraphSchemas {
  const isOptions =
    isPlainObject(optionsOrContext) &&
    !isStandardSchema(optionsOrContext) &&
    !Object.values(optionsOrContext).some(isAnnotation);
  const options = isOptions ? optionsOrContext : { context: optionsOrContext };
  const init = { ...options, ...normalizeInit(stateOrInit) };
  const state = parseSchema(init.state ?? init.stateSchema ?? init.input);
  rejectUnknownOptions("StateGraph", init, GRAPH_OPTIONS);
  return {
    state,
    input: init.input === undefined ? state : parseSchema(init.input, "The input schema"),
    output: init.output === undefined ? state : parseSchema(init.output, "The output schema"),
    context: isStandardSchema(init.context) ? init.context : undefined,
  };
}

function normalizeInit(init: unknown): PlainObject {
  if (!isPlainObject(init)) return { state: init };
  // An annotation spec may also have a key named "state" or "input", but its value is a single field.
  if ([init.state, init.stateSchema, init.input].some(isStateDefinition)) return init;
  const { channels, ...options } = init;
  return isPlainObject(channels)
    ? { ...options, state: convertChannels(channels) }
    : { state: init };
}

function convertChannels(channels: PlainObject): AnnotationRoot {
  const fields = Object.entries(channels).map(([key, channel]) => [
    key,
    isFieldDeclaration(channel) ? channel : new AnnotatedField(channel as SingleReducer<unknown>),
  ]);
  return new AnnotationRoot(Object.fromEntries(fields));
}
