import { Hono } from "hono";
import {
  DeleteItemSchema,
  GetItemQuerySchema,
  ListNamespacesSchema,
  PutItemSchema,
  SearchItemsSchema,
} from "../../protocol/requests/store-requests.ts";
import type { BaseStore, SearchItem } from "../../runtime/base-store.ts";
import type { AppEnv, RequestContext } from "../http/context.ts";
import { sendJson } from "../http/responses.ts";
import { validateBody, validateQuery } from "../http/validation.ts";
import type { Services } from "../services.ts";
import { getOwnerStore } from "../user-store.ts";

export function createStoreRoutes({ graphs, limits }: Services): Hono<AppEnv> {
  const app = new Hono<AppEnv>();
  const getStore = (c: RequestContext): BaseStore => getOwnerStore(graphs.store, c.get("owner"));

  app.put("/store/items", validateBody(PutItemSchema, limits), async (c) => {
    const { namespace, key, value, index } = c.req.valid("json");
    await getStore(c).put(namespace, key, value, index);
    return c.body(null, 204);
  });

  app.get("/store/items", validateQuery(GetItemQuerySchema, limits), async (c) => {
    const { namespace, key } = c.req.valid("query");
    const item = await getStore(c).get(namespace, key);
    return sendJson(c, item && toWireItem(item));
  });

  app.delete("/store/items", validateBody(DeleteItemSchema, limits), async (c) => {
    const { namespace, key } = c.req.valid("json");
    await getStore(c).delete(namespace, key);
    return c.body(null, 204);
  });

  app.post("/store/items/search", validateBody(SearchItemsSchema, limits), async (c) => {
    const { namespace_prefix, ...options } = c.req.valid("json");
    const items = await getStore(c).search(namespace_prefix, options);
    return sendJson(c, { items: items.map(toWireItem) });
  });

  app.post("/store/namespaces", validateBody(ListNamespacesSchema, limits), async (c) => {
    const { max_depth, ...options } = c.req.valid("json");
    const namespaces = await getStore(c).listNamespaces({ ...options, maxDepth: max_depth });
    return c.json({ namespaces });
  });

  return app;
}

function toWireItem({ createdAt, updatedAt, ...item }: SearchItem): object {
  return { ...item, created_at: createdAt, updated_at: updatedAt };
}
