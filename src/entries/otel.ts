/** `edgewise/otel`: OpenTelemetry spans for runs and nodes. It requires `@opentelemetry/api`. */
export { traceRuns, tracing } from "../integrations/otel/tracing.ts";
