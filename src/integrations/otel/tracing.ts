import { type Attributes, context, type Span, SpanStatusCode, trace } from "@opentelemetry/api";
import { isGraphBubbleUp } from "../../core/errors/control-flow.ts";
import {
  type Interceptor,
  type InvocationView,
  type Observer,
  observeRuns,
  type RunView,
} from "../../runtime/hooks.ts";

const SPAN_NAME_PREFIXES = {
  node: "node",
  router: "router",
  handler: "error handler",
  call: "task",
} as const;

/** Finds a parent span in a program that has no context manager. */
const spans = new WeakMap<RunView | InvocationView, Span>();

const interceptor: Interceptor = {
  wrapRun(run, _input, next) {
    const name = run.graph.options.name ?? run.config.runName ?? run.parent?.name;
    const { runId, configurable } = run.config;
    const attributes = { "edgewise.thread_id": configurable?.thread_id, "edgewise.run_id": runId };
    const spanName = name === undefined ? "graph" : `graph ${name}`;
    return runInSpan(run, spanName, attributes, findCallerSpan(run.parent), next);
  },

  wrapInvocation(invocation, _input, next) {
    const { run, node, step, attempts } = invocation.task;
    if (!spans.get(run)?.isRecording()) return next();
    const attributes = {
      "edgewise.node": node,
      "edgewise.step": step,
      "edgewise.attempt": attempts,
    };
    const parentSpan = invocation.parent ? findCallerSpan(invocation.parent) : spans.get(run);
    const spanName = `${SPAN_NAME_PREFIXES[invocation.kind]} ${invocation.name}`;
    return runInSpan(invocation, spanName, attributes, parentSpan, next);
  },
};

/**
 * Creates a span for a run, and for each attempt of a node, router and `task()` in it. Pass it in a
 * call's `observers`. Spans contain names and ids, but never state values or error messages.
 */
export const tracing: Observer = {
  interceptor,
  paused(run) {
    spans.get(run)?.setAttribute("edgewise.paused", true);
  },
};

/** Traces every run in this process, until the returned function is called. */
export function traceRuns(): () => void {
  return observeRuns(() => tracing);
}

/** Prefers the active span, because user code may have started its own span inside `caller`. */
function findCallerSpan(caller: InvocationView | undefined): Span | undefined {
  return trace.getActiveSpan() ?? (caller && spans.get(caller));
}

/** Returns what `next` returns, synchronously if it does, so that tracing adds no `await`. */
function runInSpan<Result>(
  owner: RunView | InvocationView,
  name: string,
  attributes: Attributes,
  parentSpan: Span | undefined,
  next: () => Result,
): Result {
  const parentContext = parentSpan ? trace.setSpan(context.active(), parentSpan) : context.active();
  const span = trace.getTracer("edgewise").startSpan(name, { attributes }, parentContext);
  spans.set(owner, span);
  try {
    const result = context.with(trace.setSpan(parentContext, span), next);
    if (result instanceof Promise) {
      result.then(
        () => span.end(),
        (error) => endSpanWithError(span, error),
      );
    } else span.end();
    return result;
  } catch (error) {
    endSpanWithError(span, error);
    throw error;
  }
}

/** Interrupts, parent Commands and drains are thrown for control flow, so they set no error status. */
function endSpanWithError(span: Span, error: unknown): void {
  if (!isGraphBubbleUp(error)) {
    span.setStatus({ code: SpanStatusCode.ERROR });
    span.setAttribute("error.type", error instanceof Error ? error.name : "_OTHER");
  }
  span.end();
}
