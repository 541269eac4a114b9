import { splitNamespace } from "../../core/address.ts";
import { START } from "../../core/plan/reserved-names.ts";
import { parseChatMessage } from "../../protocol/chat-message.ts";
import type {
  InvocationView,
  Observer,
  RunView,
  TaskOutcome,
  TaskView,
} from "../../runtime/hooks.ts";
import type { StreamMode } from "../../runtime/run-options.ts";
import type { Graph } from "../project/exported-graphs.ts";
import {
  formatNode,
  formatPreview,
  formatRoutes,
  formatToolCall,
  isDynamicRoute,
} from "../terminal/format.ts";
import { getMaxWidth, padText, truncateText } from "../terminal/layout.ts";
import { stderr } from "../terminal/output.ts";
import { escapeLine, formatCount, formatDuration, formatTally } from "../terminal/text.ts";
import { Screen } from "./screen.ts";

const PATH_SEPARATOR = " › ";
const MAX_LABEL_WIDTH = 32;
const DURATION_WIDTH = 7;
const PREVIEW_WIDTH = 100;

interface ActiveTask {
  readonly label: string;
  readonly startTime: number;
  tokenCount: number;
  /** Model text that is buffered while another task's text is streaming. */
  bufferedText: string;
}

/** A chunk of the `messages` stream, from LangChain or the AI SDK. */
interface MessageChunk {
  readonly type?: string;
  readonly delta?: string;
  readonly usage_metadata?: { readonly total_tokens?: number };
}

/** Prints each task's duration, routes and model output to standard error. */
export class ProgressObserver implements Observer, Disposable {
  readonly #activeTasks = new Map<TaskView, ActiveTask>();
  readonly #screen = new Screen(() => this.#formatStatus());
  readonly #labelWidth: number;
  /** The one task whose model text is printed as it arrives. */
  #streamingTask: ActiveTask | undefined;

  constructor(graph: Graph) {
    const graphs = [["", graph] as const, ...graph.getSubgraphs(undefined, true)];
    const labels = graphs.flatMap(([namespace, { definition }]) =>
      [...definition.nodes.keys()].map((node) =>
        [...splitNamespace(namespace), node].join(PATH_SEPARATOR),
      ),
    );
    this.#labelWidth = Math.min(getMaxWidth(["START", ...labels]), MAX_LABEL_WIDTH);
  }

  taskStarted(task: TaskView): void {
    const label = formatNodePath(task.run, task.node);
    this.#activeTasks.set(task, {
      label,
      startTime: performance.now(),
      tokenCount: 0,
      bufferedText: "",
    });
    // A node that blocks the event loop would prevent the timer from drawing the status line.
    if (this.#activeTasks.size === 1) this.#screen.redrawStatus();
  }

  taskEnded(task: TaskView, outcome: TaskOutcome): void {
    const activeTask = this.#activeTasks.get(task);
    if (!activeTask) return;
    this.#activeTasks.delete(task);
    this.#flushText(activeTask);
    if (this.#streamingTask === activeTask) this.#streamingTask = undefined;

    const { label, startTime, tokenCount } = activeTask;
    const details = outcome.status === "completed" ? formatCompletion(outcome) : [];
    if (tokenCount > 0) details.push(stderr.dim(formatCount(tokenCount, "token")));
    if (task.attempts > 1) details.push(stderr.yellow(formatCount(task.attempts, "attempt")));
    this.#printRow(
      getStatusIcon(outcome),
      label,
      formatDuration(performance.now() - startTime),
      details,
    );
  }

  /** START has no task events, so the routes that its router selects are printed here. */
  stepEnded(run: RunView): void {
    const routes = run.state.routes.filter(
      (route) => route.source === START && isDynamicRoute(route),
    );
    if (routes.length > 0)
      this.#printRow(" ", formatNodePath(run, START), "", [formatRoutes(stderr, routes)]);
  }

  isSubscribed(_invocation: InvocationView, mode: StreamMode): boolean {
    return mode === "messages" || mode === "custom";
  }

  emitted({ task }: InvocationView, mode: StreamMode, payload: unknown): void {
    const activeTask = this.#activeTasks.get(task);
    if (!activeTask) return;
    if (mode === "custom") {
      this.#screen.writeLine(
        stderr.dim(`  ${activeTask.label}: ${formatPreview(payload, PREVIEW_WIDTH)}`),
      );
    } else if (mode === "messages") {
      const [chunk] = payload as [MessageChunk];
      const text = getModelText(chunk);
      activeTask.tokenCount += chunk.usage_metadata?.total_tokens ?? 0;
      activeTask.bufferedText += text;
      if (text) this.#streamingTask ??= activeTask;
      if (this.#streamingTask === activeTask) this.#flushText(activeTask);
    }
  }

  [Symbol.dispose](): void {
    this.#activeTasks.clear();
    this.#screen.close();
  }

  #flushText(task: ActiveTask): void {
    if (!task.bufferedText) return;
    this.#screen.writeStreamedText(task, stderr.dim(`· ${task.label}`), task.bufferedText);
    task.bufferedText = "";
  }

  #printRow(icon: string, label: string, duration: string, details: readonly string[]): void {
    const cells = [
      `${icon} ${padText(label, this.#labelWidth)}`,
      stderr.dim(duration.padStart(DURATION_WIDTH)),
    ];
    this.#screen.writeLine([...cells, ...details].join("  "));
  }

  #formatStatus(): string {
    const tasks = [...this.#activeTasks.values()];
    if (!tasks[0]) return "";
    const elapsedMs = performance.now() - tasks[0].startTime;
    const labels = formatTally(tasks.map(({ label }) => label));
    return elapsedMs < 1000 ? labels : `${labels}  ${formatDuration(elapsedMs)}`;
  }
}

function formatNodePath({ parent }: RunView, node: string): string {
  const prefix = parent ? formatNodePath(parent.task.run, parent.task.node) + PATH_SEPARATOR : "";
  return prefix + formatNode(node);
}

function getModelText(chunk: MessageChunk): string {
  if (chunk.type === "text-delta") return chunk.delta ?? "";
  const message = parseChatMessage(chunk);
  return message?.role === "ai" ? message.text : "";
}

function getStatusIcon(outcome: TaskOutcome): string {
  if (outcome.status === "interrupted") return stderr.yellow("?");
  if (outcome.status === "failed") return stderr.red("✗");
  return outcome.handled ? stderr.yellow("!") : stderr.green("✓");
}

/** Formats a completed task's routes, tool calls and handled error. */
function formatCompletion({
  routes,
  writes,
  handled,
}: TaskOutcome & { status: "completed" }): string[] {
  const toolCalls = writes
    .flatMap(
      ({ value }) => parseChatMessage(Array.isArray(value) ? value.at(-1) : value)?.toolCalls ?? [],
    )
    .map(formatToolCall)
    .join(", ");
  const truncate = (text: string): string => truncateText(escapeLine(text), PREVIEW_WIDTH);
  return [
    formatRoutes(stderr, routes.filter(isDynamicRoute)),
    toolCalls && stderr.dim(`calls ${truncate(toolCalls)}`),
    handled ? stderr.yellow(`handled ${truncate(String(handled.error))}`) : "",
  ].filter(Boolean);
}
