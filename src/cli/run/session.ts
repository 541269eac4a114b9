import { quote } from "../../core/errors/format.ts";
import { InvalidResumeError } from "../../core/errors/graph-errors.ts";
import { Command } from "../../core/plan/command.ts";
import { INTERRUPT } from "../../core/plan/reserved-names.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import type { Interrupt, StateSnapshot } from "../../runtime/state-snapshot.ts";
import { isResumeMap } from "../../runtime/thread/resume-values.ts";
import { printDiagnostic, reportError } from "../diagnostics.ts";
import { UsageError } from "../errors.ts";
import type { Graph } from "../project/exported-graphs.ts";
import { formatNodeList } from "../terminal/format.ts";
import { stderr } from "../terminal/output.ts";
import { ProgressObserver } from "./progress.ts";
import {
  isInteractive,
  parseResumeValue,
  promptForLine,
  promptForResumeValue,
} from "./resume-value.ts";
import type { RunStorage } from "./storage.ts";

/** The result of `invoke`. At a breakpoint, the list of interrupts is present but empty. */
export type RunResult = Record<string, unknown> & { readonly [INTERRUPT]?: Interrupt[] };

export interface RunRequest {
  readonly input: object | undefined;
  /** The unparsed resume value, or `true` to resume without one. */
  readonly resume: string | true | undefined;
}

type SessionConfig = RunConfig & { readonly signal: AbortSignal };

/** The `invoke` calls of one `edgewise run`: the first, and one after each prompt. */
export class RunSession {
  readonly #graph: Graph;
  readonly #storage: RunStorage;
  readonly #config: SessionConfig;
  readonly #showProgress: boolean;

  constructor(
    graph: Graph,
    storage: RunStorage,
    config: SessionConfig,
    options: { showProgress: boolean },
  ) {
    const { threadId, checkpointer, store } = storage;
    this.#storage = storage;
    this.#graph = graph.withConfig({});
    this.#graph.checkpointer = checkpointer;
    this.#graph.store ??= store;
    this.#config = { ...config, configurable: { ...config.configurable, thread_id: threadId } };
    this.#showProgress = options.showProgress;
  }

  /** Runs until the graph finishes, or until it is interrupted and no resume value is available. */
  async run(request: RunRequest): Promise<RunResult> {
    let result = await this.#startRun(request);
    while (result[INTERRUPT] && isInteractive()) {
      const nextResult = await this.#promptAndResume(result);
      if (!nextResult) break;
      result = nextResult;
    }
    return result;
  }

  /** Returns undefined if the thread has no checkpoint. */
  async getState(): Promise<StateSnapshot | undefined> {
    const state = await this.#graph.getState(this.#config);
    return state.status === "empty" ? undefined : state;
  }

  async #startRun({ input, resume }: RunRequest): Promise<RunResult> {
    const state = await this.getState();
    const label = `Thread ${quote(this.#storage.threadId)}`;
    if (!state) {
      if (resume === undefined) return this.#invoke(input ?? {});
      throw new UsageError(`${label} does not exist, so there is nothing to resume.`);
    }
    if (state.status === "running") stderr.writeLine(`${label} is locked by another run. Waiting.`);
    if (typeof resume === "string")
      return this.#invoke(createResumeCommand(state.interrupts, resume, label));
    if (state.status === "done") return this.#invoke(resume ? null : (input ?? {}));
    if (input) {
      const message = `${label} had not finished ${formatNextNodes(state)}. The new input replaces that work.`;
      if (state.status !== "running") printDiagnostic(stderr, { severity: "warning", message });
      return this.#invoke(input);
    }
    // Running the nodes again would repeat their side effects and raise the same interrupts.
    if (state.interrupts.length > 0) return { ...state.values, [INTERRUPT]: state.interrupts };
    return this.#invoke(null);
  }

  /**
   * Resumes one interrupt at a time, so that quitting at a later prompt loses no resume value.
   * Returns undefined if the user quits.
   */
  async #promptAndResume(interruptedResult: RunResult): Promise<RunResult | undefined> {
    const { signal } = this.#config;
    const interrupt = interruptedResult[INTERRUPT]?.[0];
    if (!interrupt) {
      const nextNodes = formatNextNodes(await this.getState());
      stderr.writeLines(["", `${stderr.yellow("?")} Paused at a breakpoint, before ${nextNodes}`]);
      if ((await promptForLine("Enter to continue", signal)) === undefined) return undefined;
      stderr.writeLine();
      return this.#invoke(null);
    }
    const response = await promptForResumeValue(interrupt, signal);
    if (!response) return undefined;
    stderr.writeLine();
    try {
      return await this.#invoke(new Command({ resume: { [interrupt.id]: response.value } }));
    } catch (error) {
      if (!(error instanceof InvalidResumeError && error.code === "INVALID_ANSWER")) throw error;
      reportError(new UsageError(error.message));
      return interruptedResult;
    }
  }

  async #invoke(input: unknown): Promise<RunResult> {
    using progress = this.#showProgress ? new ProgressObserver(this.#graph) : undefined;
    const observers = progress && [progress];
    const result: RunResult = await this.#graph.invoke(input, { ...this.#config, observers });
    const serializationError = this.#storage.transientSaver?.serializationError;
    if (serializationError && result[INTERRUPT]) throw serializationError;
    return result;
  }
}

export function formatNextNodes(state: StateSnapshot | undefined): string {
  return formatNodeList(state?.next ?? []) || "END";
}

function createResumeCommand(
  interrupts: readonly Interrupt[],
  text: string,
  threadLabel: string,
): Command {
  const [interrupt] = interrupts;
  if (!interrupt) {
    throw new UsageError(`${threadLabel} has no pending interrupt. Pass --resume without a value.`);
  }
  const value = parseResumeValue(text, interrupt);
  if (isResumeMap(value)) return new Command({ resume: value });
  if (interrupts.length === 1) return new Command({ resume: { [interrupt.id]: value } });
  throw new UsageError(
    `${threadLabel} has ${interrupts.length} pending interrupts. Specify values by id, as in ` +
      `--resume '{"${interrupt.id}": ANSWER}'`,
  );
}
