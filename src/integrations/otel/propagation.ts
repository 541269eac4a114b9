/** Serializes the trace context of a request, so that the worker of its queued run can restore it. */
import { context, propagation, ROOT_CONTEXT, trace } from "@opentelemetry/api";

export type TraceCarrier = Record<string, string>;

/** Serializes the active trace context, or if there is none, the one in the request's headers. */
export function createTraceCarrier(getHeader: (name: string) => string | undefined): TraceCarrier {
  const getter = { keys: () => [], get: (_: unknown, name: string) => getHeader(name) };
  const traceContext = trace.getActiveSpan()
    ? context.active()
    : propagation.extract(ROOT_CONTEXT, undefined, getter);
  const carrier: TraceCarrier = {};
  propagation.inject(traceContext, carrier);
  return carrier;
}

export function runInTraceContext<Result>(
  carrier: TraceCarrier | undefined,
  action: () => Result,
): Result {
  return context.with(propagation.extract(ROOT_CONTEXT, carrier ?? {}), action);
}
