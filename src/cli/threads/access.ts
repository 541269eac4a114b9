/** Database access that the `threads` subcommands share. */
import { quote, suggestName } from "../../core/errors/format.ts";
import type { SqlSaver } from "../../persistence/backends/sql/sql-saver.ts";
import type { Checkpointer } from "../../persistence/checkpointer.ts";
import { StorageError } from "../../persistence/errors.ts";
import type { ThreadInfo } from "../../persistence/log/backend.ts";
import { withDatabase } from "../database.ts";
import { UsageError } from "../errors.ts";
import { resolveFrom } from "../installation.ts";
import { loadEnv } from "../project/env.ts";
import { Project } from "../project/project.ts";
import { redirectUserOutput } from "../terminal/output.ts";

export interface ThreadFlags {
  readonly db?: string;
  readonly graph?: string;
  readonly json?: boolean;
}

/** Loads `--graph`, which registers the user's classes, and runs `action` on an existing database. */
export async function withSaver<Result>(
  { db, graph }: ThreadFlags,
  action: (saver: SqlSaver) => Promise<Result>,
): Promise<Result> {
  redirectUserOutput();
  if (graph === undefined) loadEnv(".");
  else await new Project(graph).loadGraphs();
  return withDatabase(db, { create: false }, action);
}

/**
 * Calls `read`, and retries with LangChain's classes registered if a class is missing. LangChain is
 * slow to import, so it is not loaded in advance.
 */
export async function withRegisteredClasses<Result>(read: () => Promise<Result>): Promise<Result> {
  try {
    return await read().catch(async (error) => {
      if (!isUnregisteredClassError(error) || !resolveFrom(".", "@langchain/core/messages"))
        throw error;
      await import("../../integrations/langchain/install.ts");
      return read();
    });
  } catch (error) {
    if (!isUnregisteredClassError(error)) throw error;
    const [problem] = error.message.split(/(?<=registered\.) /);
    throw new UsageError(`${problem} Add --graph FILE, with the file that registers it.`);
  }
}

function isUnregisteredClassError(error: unknown): error is StorageError {
  return error instanceof StorageError && error.code === "UNREGISTERED_CLASS";
}

/** Throws a `UsageError` that suggests a similar id if the thread does not exist. */
export async function requireThread(saver: Checkpointer, threadId: string): Promise<ThreadInfo> {
  const thread = await saver.getThread(threadId);
  if (thread) return thread;
  const recentIds = (await saver.listThreads()).map((recentThread) => recentThread.threadId);
  throw new UsageError(
    `There is no thread ${quote(threadId)}. ${suggestName(threadId, recentIds, "threads")}`,
  );
}
