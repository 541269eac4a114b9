// The HTTP layer, called in process through `server.fetch`.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createServer } from "edgewise/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { createTempDirectory } from "../support/temp-directory.ts";
import { compileChain, compileTwoSteps } from "./graphs.ts";

const JSON_HEADERS = { "content-type": "application/json" };

async function createInProcessServer(options = {}) {
  const logs = [];
  const server = await createServer({
    graphs: { agent: compileTwoSteps() },
    database: ":memory:",
    log: (entry) => logs.push(entry),
    ...options,
  });
  onTestFinished(server.close);
  const send = (method, path, body = undefined, headers = {}) =>
    server.fetch(
      new Request(`http://localhost${path}`, {
        method,
        headers,
        body: typeof body === "string" ? body : JSON.stringify(body),
      }),
    );
  return { send, logs };
}

const withRun = (fields) => ({ assistant_id: "agent", input: {}, ...fields });

describe("validation", () => {
  test.for([
    ["/runs", withRun({ assistant_id: ["private"] }), "assistant_id must be a string."],
    ["/runs", withRun({ metadata: ["private"] }), "metadata must be an object."],
    ["/runs", withRun({ stream_subgraphs: "private" }), "stream_subgraphs must be a boolean."],
    [
      "/runs",
      withRun({ after_seconds: "private" }),
      "after_seconds must be a number from 0 to 1000000000.",
    ],
    [
      "/runs",
      withRun({ config: { recursion_limit: "private" } }),
      "config.recursion_limit must be an integer of at least 1.",
    ],
    [
      "/runs",
      withRun({ input: null, command: { goto: ["a", { id: "private" }] } }),
      "command.goto[1] must be a node name, or an object with node and input.",
    ],
    [
      "/runs",
      withRun({ command: { resume: "private" } }),
      "The body must have input or command, not both.",
    ],
    [
      "/runs",
      withRun({ input: null, command: { update: [["private"]] } }),
      "command.update must be an object or a list of [key, value] pairs.",
    ],
    [
      "/threads/count",
      { metadata: { assistant_id: ["private"] } },
      "metadata must have a string of 1 to 256 characters, with no control characters, as its assistant_id.",
    ],
    ["/runs/batch", [withRun(), { input: "private" }], "[1].assistant_id is required."],
    [
      "/threads",
      { thread_id: "private\n" },
      "thread_id must have 1 to 256 characters, and no control characters.",
    ],
    ["/threads", { if_exists: "private" }, 'if_exists must be one of "raise", "do_nothing".'],
    ["/threads/search", { extract: { name: ["private"] } }, "extract must map names to paths."],
    ["/store/items/search", '"private"', "The body must be an object."],
  ])(
    "POST %s with %j names the field and does not echo the input",
    async ([path, body, message]) => {
      const { send } = await createInProcessServer();
      const response = await send("POST", path, body);
      expect(response.status).toBe(422);
      expect(await response.json()).toEqual({ code: "INVALID_REQUEST", message, detail: message });
    },
  );

  test.for([
    ["/threads/t/runs?limit=ten", 422, "INVALID_REQUEST"],
    ["/threads/t/runs?limit=1001", 422, "LIMIT_EXCEEDED"],
    ["/threads/t/history?limit=1001", 422, "LIMIT_EXCEEDED"],
    ["/threads/t/history?limit=10000&select=next&select=checkpoint", 200, undefined],
    ["/threads/t/history?limit=10001&select=next", 422, "LIMIT_EXCEEDED"],
    ["/runs/r/stream?stream_mode=value", 422, "NOT_SUPPORTED"],
    ["/threads/%E0%A4", 400, "INVALID_PATH"],
    ["/threads/a%0Ab", 422, "INVALID_REQUEST"],
    ["/thread", 404, "NO_ROUTE"],
  ])("GET %s responds with %i", async ([path, status, code]) => {
    const { send } = await createInProcessServer();
    await send("POST", "/threads", { thread_id: "t" });
    const response = await send("GET", path);
    expect([response.status, (await response.json()).code]).toEqual([status, code]);
  });

  test.for(["application/json", "application/x-www-form-urlencoded", "text/plain"])(
    "a body sent as %s is parsed as JSON",
    async (contentType) => {
      const { send } = await createInProcessServer();
      const post = (body) =>
        send("POST", "/threads", body, {
          "content-type": contentType,
          "content-length": body.length,
        });
      expect(await (await post('{"thread_id":"t"}')).json()).toMatchObject({ thread_id: "t" });
      expect((await post("")).status).toBe(200);
      const malformed = await post('{"thread_id":');
      expect([malformed.status, (await malformed.json()).code]).toEqual([400, "INVALID_JSON"]);
    },
  );

  test("null is treated as an absent field, except as a resume value", async () => {
    const { send } = await createInProcessServer();
    const body = withRun({ config: null, checkpoint: null, webhook: null, after_seconds: null });
    expect((await send("POST", "/runs", body)).status).toBe(200);
    await send("POST", "/threads", { thread_id: "t", metadata: null });
    const resume = await send(
      "POST",
      "/threads/t/runs",
      withRun({ input: null, command: { resume: null } }),
    );
    expect((await resume.json()).code).toBe("INVALID_RESUME");
  });

  test("free-form objects keep keys that are named like Object's own", async () => {
    const { send } = await createInProcessServer();
    const value = '{"constructor":1,"prototype":2,"__proto__":3}';
    const response = await send("POST", "/threads", `{"metadata":${value}}`, JSON_HEADERS);
    expect(await response.text()).toContain(`"metadata":${value}`);
  });

  test("__event_streaming_v2 is accepted only as false, and is hidden from nodes", async () => {
    const listKeys = (_state, { configurable }) => ({ log: Object.keys(configurable) });
    const { send } = await createInProcessServer({ graphs: { agent: compileChain({ listKeys }) } });
    const runWith = (value) =>
      send(
        "POST",
        "/runs/wait",
        withRun({ config: { configurable: { __event_streaming_v2: value, model: "m" } } }),
      );
    const { log } = await (await runWith(false)).json();
    expect(log).toContain("model");
    expect(log).not.toContain("__event_streaming_v2");
    expect((await runWith(true)).status).toBe(422);
  });

  test("a protocol command's validation error has the protocol's format and the command's id", async () => {
    const { send } = await createInProcessServer();
    const response = await send("POST", "/threads/t/commands", { id: 7, method: "state.fork" });
    expect(await response.json()).toEqual({
      type: "error",
      id: 7,
      error: "invalid_argument",
      code: "INVALID_REQUEST",
      message: "params.checkpoint_id is required.",
    });
  });
});

describe("middleware", () => {
  test.for(["a/b", "100%", "%2F", "a b?#", "line\u2028separator"])(
    "the thread id %j survives the path, and needs the API key",
    async (id) => {
      const { send } = await createInProcessServer({ apiKey: "key" });
      const headers = { "x-api-key": "key" };
      const path = `/threads/${encodeURIComponent(id)}`;
      await send("POST", "/threads", { thread_id: id }, headers);
      expect((await (await send("GET", path, undefined, headers)).json()).thread_id).toBe(id);
      expect((await send("GET", path)).status).toBe(401);
    },
  );

  test("successes, streams and errors all have the CORS and nosniff headers", async () => {
    const { send } = await createInProcessServer({ apiKey: "key" });
    const origin = "http://localhost:3000";
    const headers = { origin, "x-api-key": "key" };
    const responses = [
      await send("GET", "/info", undefined, headers),
      await send("POST", "/runs/stream", withRun(), headers),
      await send("POST", "/runs", {}, headers),
      await send("GET", "/unknown", undefined, headers),
      await send("GET", "/info", undefined, { origin }),
      await send("OPTIONS", "/runs", undefined, { origin }),
    ];
    expect(responses.map(({ status }) => status)).toEqual([200, 200, 422, 404, 401, 204]);
    for (const response of responses) {
      expect(Object.fromEntries(response.headers)).toMatchObject({
        "access-control-allow-origin": origin,
        "access-control-allow-credentials": "true",
        "x-content-type-options": "nosniff",
        vary: "Origin",
      });
    }
    expect(await responses[1].text()).toContain("event: end");
  });

  test("requests are logged by route pattern, without basePath or health checks", async () => {
    const { send, logs } = await createInProcessServer({ basePath: "/api" });
    for (const path of ["/api/ok", "/api/threads/private", "/api/private", "/info"])
      await send("GET", path);
    expect(logs.map(({ event, route, status }) => [event, route, status])).toEqual([
      ["request", "/threads/:thread", 404],
      ["request", undefined, 404],
      ["request", undefined, 404],
    ]);
  });

  test("the inspector's page is served at basePath with a trailing slash", async () => {
    const inspector = createTempDirectory();
    writeFileSync(join(inspector, "index.html"), "<p>Page</p>");
    const { send } = await createInProcessServer({ basePath: "/api", inspector });
    expect(await (await send("GET", "/api/")).text()).toBe("<p>Page</p>");
  });

  test("an internal error's message is in neither the response nor the log", async () => {
    const authenticate = () => Promise.reject(new Error("private"));
    const { send, logs } = await createInProcessServer({ authenticate });
    const response = await send("GET", "/info");
    const body = await response.json();
    expect([response.status, body.code, logs[0].event]).toEqual([
      500,
      "INTERNAL_ERROR",
      "request.failed",
    ]);
    expect(JSON.stringify([body, logs])).not.toContain("private");
  });
});

test("await using closes the server and its database", async () => {
  const database = join(createTempDirectory(), "threads.db");
  const server = await createServer({ graphs: {}, database });
  {
    await using _resource = server;
    expect(existsSync(`${database}-wal`)).toBe(true);
  }
  expect((await server.fetch(new Request("http://localhost/info"))).status).toBe(503);
  // SQLite deletes the write-ahead log when the last connection closes.
  expect(existsSync(`${database}-wal`)).toBe(false);
});
