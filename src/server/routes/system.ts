/** The routes of the server itself: its health check, its description and the inspector's files. */
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { redactStack } from "../../protocol/failure.ts";
import type { WireServerInfo } from "../../protocol/wire-types.ts";
import { ApiError } from "../api-error.ts";
import type { AppEnv, RequestContext } from "../http/context.ts";
import { getPathId } from "../http/validation.ts";
import type { Services } from "../services.ts";
import { sql } from "../tables/server-database.ts";

/** The build puts this module in dist/chunks, and the inspector in dist/inspector. */
const BUNDLED_INSPECTOR_DIRECTORY = join(import.meta.dirname, "../inspector");

const CONTENT_SECURITY_POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; frame-ancestors 'none'";

/** Responds with 200, or with 503 while the server is stopping or its database is unreachable. */
export function createHealthRoute({ database }: Services, isStopping: () => boolean): Hono<AppEnv> {
  const pingDatabase = (): Promise<boolean> =>
    database.query(sql`select 1`).then(
      () => true,
      () => false,
    );
  return new Hono<AppEnv>().get("/ok", async (c) => {
    const isHealthy = !isStopping() && (await pingDatabase());
    return c.json({ ok: isHealthy }, isHealthy ? 200 : 503);
  });
}

export function createInfoRoute({ graphs, limits, includeStacks }: Services): Hono<AppEnv> {
  return new Hono<AppEnv>().get("/info", (c) =>
    c.json({
      server: "edgewise",
      flags: { assistants: true, crons: false, strict_resume: true },
      graphs: graphs.names,
      revision: graphs.revision,
      faults: graphs.faults.map((fault) => redactStack(fault, includeStacks)),
      limits,
    } satisfies WireServerInfo),
  );
}

/**
 * The paths include `basePath`, because mounting under it would drop the page's trailing slash,
 * which its relative URLs need.
 */
export function createInspectorRoutes(inspector: true | string, basePath: string): Hono<AppEnv> {
  const rootDirectory = inspector === true ? BUNDLED_INSPECTOR_DIRECTORY : inspector;

  async function sendFile(
    c: RequestContext,
    subdirectory: string,
    name: string,
  ): Promise<Response> {
    // Only a plain file name is accepted, which prevents path traversal.
    const content =
      /^[\w-][\w.-]*$/.test(name) &&
      (await readFile(join(rootDirectory, subdirectory, name)).catch(() => undefined));
    if (!content) throw ApiError.notFound("file", name);
    return c.body(content, 200, {
      "content-type": getMimeType(name) ?? "application/octet-stream",
      "content-security-policy": CONTENT_SECURITY_POLICY,
      "cache-control": "no-cache",
    });
  }

  return new Hono<AppEnv>()
    .get(`${basePath}/`, (c) => sendFile(c, "", "index.html"))
    .get(`${basePath}/favicon.svg`, (c) => sendFile(c, "", "favicon.svg"))
    .get(`${basePath}/assets/:file`, (c) => sendFile(c, "assets", getPathId(c, "file")));
}
