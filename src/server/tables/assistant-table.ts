import type { JsonObject } from "../../protocol/json.ts";
import { type ServerDatabase, type SqlFragment, sql } from "./server-database.ts";

/** The contents of one version of an assistant. It is stored as JSON. */
export interface AssistantSettings {
  readonly graph_id: string;
  readonly name: string;
  readonly description: string | null;
  readonly config: JsonObject;
  readonly context: JsonObject;
  readonly metadata: JsonObject;
}

/** A graph with settings, in its wire format. */
export interface Assistant extends AssistantSettings {
  readonly assistant_id: string;
  readonly version: number;
  readonly created_at: string;
  readonly updated_at: string;
}

interface AssistantRow {
  readonly id: string;
  readonly version: number;
  readonly settings: string;
  readonly created_at: number;
  readonly updated_at: number;
}

/**
 * The assistants that clients created. Each update adds a version. Every statement filters by
 * `owner`, because an id can be deleted and reused by another user during a request.
 */
export class AssistantTable {
  readonly #database: ServerDatabase;

  constructor(database: ServerDatabase) {
    this.#database = database;
  }

  /** Returns `false` if any user already has an assistant with this `id`. */
  async create(id: string, owner: string, settings: AssistantSettings): Promise<boolean> {
    const now = Date.now();
    const rows = await this.#database.query(sql`
      insert into edgewise_server_assistants (id, owner, version, created_at, updated_at)
      values (${id}, ${owner}, 0, ${now}, ${now}) on conflict do nothing returning id`);
    if (rows.length > 0) await this.addVersion(id, owner, settings);
    return rows.length > 0;
  }

  async get(id: string, owner: string): Promise<Assistant | undefined> {
    const condition = sql`assistant.owner = ${owner} and assistant.id = ${id}`;
    return (await this.#selectCurrentVersions(condition))[0];
  }

  list(owner: string): Promise<Assistant[]> {
    return this.#selectCurrentVersions(sql`assistant.owner = ${owner}`);
  }

  /** Returns all versions, newest first. */
  async listVersions(id: string, owner: string): Promise<Assistant[]> {
    const rows = await this.#database.query<AssistantRow>(sql`
      select id, version, settings, created_at, created_at as updated_at
      from edgewise_server_assistant_versions where id = ${id} and owner = ${owner}
      order by version desc`);
    return rows.map(toAssistant);
  }

  /** Adds a version and makes it current. Retries if a concurrent update takes the same number. */
  async addVersion(id: string, owner: string, settings: AssistantSettings): Promise<void> {
    for (;;) {
      const [inserted] = await this.#database.query<{ version: number }>(sql`
        insert into edgewise_server_assistant_versions (id, owner, version, settings, created_at)
        select ${id}, ${owner}, latest + 1, ${JSON.stringify(settings)}, ${Date.now()}
        from (select coalesce(max(version), 0) as latest from edgewise_server_assistant_versions
          where id = ${id} and owner = ${owner}) versions
        where true on conflict do nothing returning version`);
      if (inserted) return this.setCurrentVersion(id, owner, inserted.version);
    }
  }

  async setCurrentVersion(id: string, owner: string, version: number): Promise<void> {
    await this.#database.query(sql`
      update edgewise_server_assistants set version = ${version}, updated_at = ${Date.now()}
      where id = ${id} and owner = ${owner}`);
    await this.#database.sync();
  }

  async delete(id: string, owner: string): Promise<void> {
    const isOwned = sql`id = ${id} and owner = ${owner}`;
    await this.#database.query(
      sql`delete from edgewise_server_assistant_versions where ${isOwned}`,
    );
    await this.#database.query(sql`delete from edgewise_server_assistants where ${isOwned}`);
  }

  async #selectCurrentVersions(condition: SqlFragment): Promise<Assistant[]> {
    const rows = await this.#database.query<AssistantRow>(sql`
      select assistant.id, assistant.version, settings, assistant.created_at, updated_at
      from edgewise_server_assistants assistant join edgewise_server_assistant_versions versions
        on versions.id = assistant.id and versions.owner = assistant.owner
        and versions.version = assistant.version
      where ${condition}`);
    return rows.map(toAssistant);
  }
}

function toAssistant({ id, version, settings, created_at, updated_at }: AssistantRow): Assistant {
  return {
    assistant_id: id,
    ...(JSON.parse(settings) as AssistantSettings),
    version,
    created_at: new Date(created_at).toISOString(),
    updated_at: new Date(updated_at).toISOString(),
  };
}
