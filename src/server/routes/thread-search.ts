import { setImmediate } from "node:timers/promises";
import { Hono } from "hono";
import { type JsonObject, pickFields, stringifyWireJson } from "../../protocol/json.ts";
import type { Page } from "../../protocol/requests/field-schemas.ts";
import {
  CountThreadsSchema,
  SearchThreadsSchema,
  type ThreadFilterBody,
} from "../../protocol/requests/thread-requests.ts";
import { ApiError } from "../api-error.ts";
import type { AppEnv } from "../http/context.ts";
import { sendJson } from "../http/responses.ts";
import { validateBody } from "../http/validation.ts";
import type { Limits } from "../limits.ts";
import type { Services } from "../services.ts";
import { checkLabels, containsSubset } from "../tables/search-index.ts";
import type { ThreadFilter, ThreadOrder, ThreadRow } from "../tables/thread-table.ts";
import { findThreadState, toWireThread } from "../threads/state.ts";

const NEWEST_FIRST: ThreadOrder = { by: "created_at", direction: "desc" };
const SCAN_BATCH_SIZE = 200;

export function createThreadSearchRoutes(services: Services): Hono<AppEnv> {
  const { threads, limits } = services;
  const app = new Hono<AppEnv>();

  app.post("/threads/search", validateBody(SearchThreadsSchema, limits), async (c) => {
    const body = c.req.valid("json");
    const { values, select, extract } = body;
    const filter = toThreadFilter(body, c.get("owner"), limits);
    const order = { by: body.sort_by, direction: body.sort_order };
    const rows = values
      ? await takePage(scanByValues(services, filter, order, values), body)
      : await threads.search(filter, order, body);
    const hasExtract = extract.length > 0;
    const includeState =
      !select || hasExtract || select.includes("values") || select.includes("interrupts");
    const results: JsonObject[] = [];
    for (const row of rows) {
      const thread = await toWireThread(services, row, includeState);
      const entries = extract.map(([name, path]) => [name, getValueAtPath(thread, path)]);
      results.push({
        ...pickFields(thread, select),
        extracted: hasExtract ? Object.fromEntries(entries) : undefined,
      });
    }
    return sendJson(c, results);
  });

  app.post("/threads/count", validateBody(CountThreadsSchema, limits), async (c) => {
    const body = c.req.valid("json");
    const filter = toThreadFilter(body, c.get("owner"), limits);
    if (!body.values) return c.json(await threads.count(filter));
    let threadCount = 0;
    for await (const _row of scanByValues(services, filter, NEWEST_FIRST, body.values))
      threadCount++;
    return c.json(threadCount);
  });

  return app;
}

function toThreadFilter(
  { ids, status, metadata, query }: ThreadFilterBody,
  owner: string,
  limits: Limits,
): ThreadFilter {
  if (checkLabels(metadata, limits) > limits.maxFilterFields) {
    throw ApiError.limitExceeded(
      422,
      "metadata has too many fields to search by",
      limits,
      "maxFilterFields",
    );
  }
  const graphId = metadata.graph_id ?? undefined;
  const assistantId = metadata.assistant_id ?? undefined;
  return { owner, ids, status, metadata, graphId, assistantId, text: query };
}

/** Yields the threads whose state contains `values`. States have no index, so each one is loaded. */
async function* scanByValues(
  services: Services,
  filter: ThreadFilter,
  order: ThreadOrder,
  values: JsonObject,
): AsyncGenerator<ThreadRow> {
  for (let offset = 0; ; offset += SCAN_BATCH_SIZE) {
    const rows = await services.threads.search(filter, order, { limit: SCAN_BATCH_SIZE, offset });
    for (const row of rows) {
      const state = await findThreadState(services, row);
      if (!state) continue;
      const wireValues = JSON.parse(
        stringifyWireJson(pickFields(state.values, Object.keys(values))),
      );
      if (containsSubset(wireValues, values)) yield row;
    }
    if (rows.length < SCAN_BATCH_SIZE) return;
    await setImmediate();
  }
}

async function takePage(
  rows: AsyncIterable<ThreadRow>,
  { limit, offset }: Page,
): Promise<ThreadRow[]> {
  const page: ThreadRow[] = [];
  let index = 0;
  for await (const row of rows) {
    if (index++ >= offset) page.push(row);
    if (page.length >= limit) break;
  }
  return page.slice(0, limit);
}

/** Returns the value at a `path` such as `values.messages[-1].content`, or `null`. */
function getValueAtPath(root: object, path: string): unknown {
  let value: unknown = root;
  for (const key of path.match(/[^.[\]]+/g) ?? []) {
    if (Array.isArray(value)) value = value.at(Number(key));
    else value = Object.hasOwn(Object(value), key) ? (value as JsonObject)[key] : null;
  }
  return value ?? null;
}
