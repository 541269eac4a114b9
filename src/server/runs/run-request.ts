/** The stored request of a run, and its conversion to the engine's input and config. */
import { Command } from "../../core/plan/command.ts";
import { Send } from "../../core/plan/send.ts";
import type { RunArguments, WireCommand } from "../../protocol/requests/run-requests.ts";
import type { RunConfig } from "../../runtime/run-config.ts";
import { isResumeMap } from "../../runtime/thread/resume-values.ts";
import type { User } from "../http/context.ts";
import type { QueuedRun } from "../tables/run-queue.ts";

/** Everything that a worker needs to execute a run. It is stored as JSON in the run's row. */
export interface RunRequest extends RunArguments {
  readonly user?: User | undefined;
  /** The trace context of the request that created the run. */
  readonly trace?: Record<string, string> | undefined;
}

export function toCommand({ resume, update, goto }: WireCommand): Command {
  return new Command({
    resume,
    update,
    goto: goto?.map((target) =>
      typeof target === "string" ? target : new Send(target.node, target.input),
    ),
  });
}

/** Returns the keys of a resume map, or `[]` if `command` does not address interrupts by id. */
export function getResumedInterruptIds(command: WireCommand | undefined): string[] {
  return isResumeMap(command?.resume) ? Object.keys(command.resume) : [];
}

/** The server's own keys are spread last, so that a client cannot override them. */
export function buildRunConfig(
  run: QueuedRun,
  request: RunRequest,
  checkpointId: string | undefined,
): RunConfig {
  const { config, user } = request;
  const runIds = {
    run_id: run.id,
    thread_id: run.thread_id,
    graph_id: run.graph_id,
    assistant_id: run.assistant_id,
  };
  return {
    runId: run.id,
    runName: run.graph_id,
    tags: config.tags,
    recursionLimit: config.recursion_limit,
    configurable: {
      ...config.configurable,
      ...runIds,
      ...(checkpointId !== undefined && { checkpoint_id: checkpointId }),
      ...(checkpointId && request.checkpoint_ns && { checkpoint_ns: request.checkpoint_ns }),
      ...toUserConfigurable(user),
    },
    context: request.context,
    metadata: { ...request.metadata, ...runIds },
    interruptBefore: request.interrupt_before,
    interruptAfter: request.interrupt_after,
    durability: request.durability,
  };
}

/** Returns the keys of `configurable` that identify `user` to nodes and routers. */
export function toUserConfigurable(user: User | undefined): object | undefined {
  return user && { langgraph_auth_user: user, langgraph_auth_user_id: user.identity };
}
