import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { quote } from "../../core/errors/format.ts";
import type { Subgraph } from "../../core/plan/definition.ts";
import { fieldsToJsonSchema } from "../../core/schema/json-schema.ts";
import { toJsonSchema } from "../../core/schema/standard-schema.ts";
import { pickFields } from "../../protocol/json.ts";
import {
  type AssistantChanges,
  type AssistantFilter,
  CountAssistantsSchema,
  CreateAssistantSchema,
  DeleteAssistantQuerySchema,
  GraphQuerySchema,
  ListVersionsSchema,
  SearchAssistantsSchema,
  SetVersionSchema,
  SubgraphsQuerySchema,
  UpdateAssistantSchema,
} from "../../protocol/requests/assistant-requests.ts";
import type { WireGraphSchemas, WireRouteCounts } from "../../protocol/wire-types.ts";
import { ApiError } from "../api-error.ts";
import type { AppEnv, RequestContext } from "../http/context.ts";
import { sendJson } from "../http/responses.ts";
import { findPathId, getPathId, validateBody, validateQuery } from "../http/validation.ts";
import { getAssistant } from "../runs/enqueue-run.ts";
import { sumRouteCounts } from "../runs/route-counts.ts";
import type { Services } from "../services.ts";
import type { Assistant, AssistantSettings } from "../tables/assistant-table.ts";
import { containsSubset } from "../tables/search-index.ts";
import { deleteThread } from "../threads/lifecycle.ts";

const DEFAULT_SETTINGS = {
  name: "Untitled",
  description: null,
  config: {},
  context: {},
  metadata: {},
};

export function createAssistantRoutes(services: Services): Hono<AppEnv> {
  const { graphs, assistants, threads, limits } = services;
  const app = new Hono<AppEnv>().basePath("/assistants");

  app.post("/", validateBody(CreateAssistantSchema, limits), async (c) => {
    const body = c.req.valid("json");
    const id = body.assistant_id ?? randomUUID();
    const owner = c.get("owner");
    const defaultAssistant = graphs.findDefaultAssistant(id);
    const baseSettings = { graph_id: body.graph_id, ...DEFAULT_SETTINGS };
    const isCreated =
      !defaultAssistant &&
      (await assistants.create(id, owner, applyChanges(services, baseSettings, body)));
    const assistant =
      (isCreated || body.if_exists === "do_nothing") &&
      (defaultAssistant ?? (await assistants.get(id, owner)));
    if (!assistant) throw ApiError.conflict(`The assistant id ${quote(id)} is not available.`);
    return sendJson(c, assistant);
  });

  app.post("/search", validateBody(SearchAssistantsSchema, limits), async (c) => {
    const { limit, offset, sort_by, sort_order, select, ...filter } = c.req.valid("json");
    const matches = await findAssistants(services, c.get("owner"), filter);
    const sign = sort_order === "asc" ? 1 : -1;
    matches.sort((a, b) => sign * a[sort_by].localeCompare(b[sort_by]));
    const nextOffset = offset + limit;
    if (nextOffset < matches.length) c.header("x-pagination-next", String(nextOffset));
    return sendJson(
      c,
      matches.slice(offset, nextOffset).map((assistant) => pickFields(assistant, select)),
    );
  });

  app.post("/count", validateBody(CountAssistantsSchema, limits), async (c) =>
    c.json((await findAssistants(services, c.get("owner"), c.req.valid("json"))).length),
  );

  app.get("/:assistant", async (c) => sendJson(c, await getRequestAssistant(services, c)));

  app.patch("/:assistant", validateBody(UpdateAssistantSchema, limits), async (c) => {
    const assistant = await getEditableAssistant(services, c);
    const settings = applyChanges(services, assistant, c.req.valid("json"));
    await assistants.addVersion(assistant.assistant_id, c.get("owner"), settings);
    return sendJson(c, await assistants.get(assistant.assistant_id, c.get("owner")));
  });

  app.delete("/:assistant", validateQuery(DeleteAssistantQuerySchema, limits), async (c) => {
    const { assistant_id } = await getEditableAssistant(services, c);
    const owner = c.get("owner");
    if (c.req.valid("query").delete_threads)
      await deleteAssistantThreads(services, assistant_id, owner);
    await assistants.delete(assistant_id, owner);
    return c.body(null, 204);
  });

  app.post("/:assistant/versions", validateBody(ListVersionsSchema, limits), async (c) => {
    const { limit, offset, metadata } = c.req.valid("json");
    const assistant = await getRequestAssistant(services, c);
    const id = assistant.assistant_id;
    const versions = graphs.findDefaultAssistant(id)
      ? [assistant]
      : await assistants.listVersions(id, c.get("owner"));
    const matches = versions.filter((version) => containsSubset(version.metadata, metadata));
    return sendJson(c, matches.slice(offset, offset + limit));
  });

  app.post("/:assistant/latest", validateBody(SetVersionSchema, limits), async (c) => {
    const { version } = c.req.valid("json");
    const { assistant_id } = await getEditableAssistant(services, c);
    const owner = c.get("owner");
    const versions = await assistants.listVersions(assistant_id, owner);
    if (!versions.some((candidate) => candidate.version === version))
      throw ApiError.notFound("version", String(version));
    await assistants.setCurrentVersion(assistant_id, owner, version);
    return sendJson(c, await assistants.get(assistant_id, owner));
  });

  app.get("/:assistant/graph", validateQuery(GraphQuerySchema, limits), async (c) => {
    const { graph_id } = await getRequestAssistant(services, c);
    return sendJson(c, graphs.get(graph_id).getGraph(c.req.valid("query")).toJSON());
  });

  app.get("/:assistant/schemas", async (c) => {
    const { graph_id } = await getRequestAssistant(services, c);
    return sendJson(c, toWireSchemas(graph_id, graphs.get(graph_id)));
  });

  app.get(
    "/:assistant/subgraphs/:namespace?",
    validateQuery(SubgraphsQuerySchema, limits),
    async (c) => {
      const { graph_id } = await getRequestAssistant(services, c);
      const subgraphs = graphs
        .get(graph_id)
        .getSubgraphs(findPathId(c, "namespace"), c.req.valid("query").recurse);
      const entries = Array.from(subgraphs, ([path, subgraph]) => [
        path,
        toWireSchemas(graph_id, subgraph),
      ]);
      return sendJson(c, Object.fromEntries(entries));
    },
  );

  app.get("/:assistant/routes", async (c) => {
    const { graph_id } = await getRequestAssistant(services, c);
    const counts = await threads.listRouteCounts(c.get("owner"), graph_id, limits.maxPageSize);
    return sendJson(c, {
      threads: counts.length,
      routes: sumRouteCounts(counts),
    } satisfies WireRouteCounts);
  });

  return app;
}

function getRequestAssistant(services: Services, c: RequestContext): Promise<Assistant> {
  return getAssistant(services, getPathId(c, "assistant"), c.get("owner"));
}

/** Throws a 409 if the assistant in the request's path is a graph's default assistant. */
async function getEditableAssistant(services: Services, c: RequestContext): Promise<Assistant> {
  const assistant = await getRequestAssistant(services, c);
  if (!services.graphs.findDefaultAssistant(assistant.assistant_id)) return assistant;
  throw ApiError.conflict(
    `The default assistant of the graph ${quote(assistant.graph_id)} is read-only. Create another assistant.`,
  );
}

async function findAssistants(
  { graphs, assistants }: Services,
  owner: string,
  { graph_id, name, metadata }: AssistantFilter,
): Promise<Assistant[]> {
  return [...graphs.defaultAssistants, ...(await assistants.list(owner))].filter(
    (assistant) =>
      (graph_id === undefined || assistant.graph_id === graph_id) &&
      assistant.name.toLowerCase().includes(name.toLowerCase()) &&
      containsSubset(assistant.metadata, metadata),
  );
}

/** Merges `metadata` and replaces the other settings. Throws a 404 if the graph is not served. */
function applyChanges(
  { graphs }: Services,
  settings: AssistantSettings,
  changes: AssistantChanges,
): AssistantSettings {
  const graph_id = changes.graph_id ?? settings.graph_id;
  graphs.get(graph_id);
  return {
    graph_id,
    name: changes.name ?? settings.name,
    description: changes.description ?? settings.description,
    config: changes.config ?? settings.config,
    context: changes.context ?? settings.context,
    metadata: { ...settings.metadata, ...changes.metadata },
  };
}

async function deleteAssistantThreads(
  services: Services,
  assistantId: string,
  owner: string,
): Promise<void> {
  const order = { by: "created_at", direction: "asc" } as const;
  for (;;) {
    const rows = await services.threads.search({ owner, assistantId }, order, {
      limit: 100,
      offset: 0,
    });
    if (rows.length === 0) return;
    for (const { id } of rows) await deleteThread(services, id);
  }
}

function toWireSchemas(graph_id: string, { definition }: Subgraph): WireGraphSchemas {
  const contextSchema = (definition.context && toJsonSchema(definition.context, "input")) ?? null;
  return {
    graph_id,
    input_schema: fieldsToJsonSchema(definition.input, "input"),
    output_schema: fieldsToJsonSchema(definition.output, "output"),
    state_schema: fieldsToJsonSchema(definition.state, "output"),
    context_schema: contextSchema,
    config_schema: contextSchema,
  };
}
