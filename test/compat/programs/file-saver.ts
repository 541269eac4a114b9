import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { BaseCheckpointSaver } from "@langchain/langgraph";

/** A custom LangGraph saver: a file with one line per checkpoint or batch of writes. */
export class FileSaver extends BaseCheckpointSaver {
  constructor(path) {
    super();
    this.path = path;
  }

  async getTuple(config) {
    for await (const tuple of this.list(config)) return tuple;
  }

  async *list(
    { configurable: { thread_id, checkpoint_ns = "", checkpoint_id } },
    { before, limit } = {},
  ) {
    const lines = existsSync(this.path) ? readFileSync(this.path, "utf8").trim().split("\n") : [];
    const threadLines = lines.filter((line) =>
      line.startsWith(JSON.stringify([thread_id, checkpoint_ns]).slice(0, -1)),
    );
    const rows = await Promise.all(
      threadLines.map(async (line) => (await this.serde.loadsTyped("json", line))[2]),
    );
    const createConfig = (id) => ({
      configurable: { thread_id, checkpoint_ns, checkpoint_id: id },
    });
    yield* rows
      .filter(({ id, checkpoint }) => checkpoint && id === (checkpoint_id ?? id))
      .filter(({ id }) => !before || id < before.configurable.checkpoint_id)
      .sort((left, right) => (left.id < right.id ? 1 : -1))
      .slice(0, limit)
      .map(({ id, parent, checkpoint, metadata }) => ({
        config: createConfig(id),
        parentConfig: parent && createConfig(parent),
        checkpoint,
        metadata,
        pendingWrites: rows.flatMap((row) => (row.id === id && row.writes) || []),
      }));
  }

  async put({ configurable }, checkpoint, metadata) {
    await this.append(configurable, {
      id: checkpoint.id,
      parent: configurable.checkpoint_id,
      checkpoint,
      metadata,
    });
    return { configurable: { ...configurable, checkpoint_id: checkpoint.id } };
  }

  putWrites({ configurable }, writes, taskId) {
    return this.append(configurable, {
      id: configurable.checkpoint_id,
      writes: writes.map((write) => [taskId, ...write]),
    });
  }

  async append({ thread_id, checkpoint_ns = "" }, row) {
    const [, bytes] = await this.serde.dumpsTyped([thread_id, checkpoint_ns, row]);
    appendFileSync(this.path, `${new TextDecoder().decode(bytes)}\n`);
  }
}
