import { context, propagation, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import {
  InMemorySpanExporter,
  SimpleSpanProcessor,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import { onTestFinished } from "vitest";

export function enableContextManager() {
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
}

/** Registers a real tracer provider until the current test ends. */
export function recordSpans() {
  const exporter = new InMemorySpanExporter();
  const spanProcessors = [new SimpleSpanProcessor({ exporter })];
  trace.setGlobalTracerProvider(new TracerProvider({ spanProcessors }));
  onTestFinished(() => {
    for (const api of [trace, context, propagation]) api.disable();
  });
  const getSpans = () => exporter.getFinishedSpans();
  const getSpanPath = (span) => {
    const parentId = span.parentSpanContext?.spanId;
    const parent = getSpans().find((other) => other.spanContext().spanId === parentId);
    return parent ? `${getSpanPath(parent)} > ${span.name}` : span.name;
  };
  return { getSpans, getSpanPaths: () => getSpans().map(getSpanPath).sort() };
}
