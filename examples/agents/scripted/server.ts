/**
 * A local mock of a model provider. It implements the OpenAI and Anthropic wire formats, so their
 * real clients can connect to it. A script function decides each reply.
 */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { anthropic } from "./anthropic.ts";
import { openai } from "./openai.ts";
import {
  type Completion,
  findToolPairingError,
  type Prompt,
  type Reply,
  type Script,
  type Turn,
  type WireFormat,
} from "./script.ts";

export { inOrder, type Prompt, type Reply, type Script } from "./script.ts";

export interface ReceivedRequest extends Prompt {
  streamed: boolean;
  headers: IncomingMessage["headers"];
  /** Resolves when the connection closes: to whether the whole response was sent. */
  completed: Promise<boolean>;
}

export interface ScriptedServer {
  /** The base URL for Anthropic's client. For OpenAI's client, append `/v1`. */
  url: string;
  requests: ReceivedRequest[];
  close(): void;
}

const WIRE_FORMATS: Record<string, WireFormat<never>> = {
  "/v1/chat/completions": openai,
  "/v1/messages": anthropic,
};

/** Starts the server on a free port. It does not keep the process alive. */
export async function startScriptedServer(script: Script): Promise<ScriptedServer> {
  const requests: ReceivedRequest[] = [];

  async function handleRequest(
    request: IncomingMessage,
    response: ServerResponse,
    wireFormat: WireFormat<never>,
  ): Promise<void> {
    const body = (await json(request)) as { stream?: boolean };
    const parsedRequest = wireFormat.parseRequest(body as never);
    const prompt = { ...parsedRequest, last: parsedRequest.turns.at(-1) as Turn };
    const streamed = body.stream === true;
    const completed = once(response, "close").then(() => response.writableEnded);
    requests.push({ ...prompt, streamed, headers: request.headers, completed });

    const pairingError = findToolPairingError(prompt.turns);
    const scriptResult = pairingError ? { status: 400, text: pairingError } : await script(prompt);
    const reply = typeof scriptResult === "string" ? { text: scriptResult } : scriptResult;
    if (reply.status)
      return writeError(response, reply.status, wireFormat.formatError(reply.text ?? "Failed."));

    const completion = toCompletion(reply);
    const parts = streamed
      ? wireFormat.formatEvents(completion)
      : [JSON.stringify(wireFormat.formatResponse(completion))];
    response.setHeader("content-type", streamed ? "text/event-stream" : "application/json");
    await writeResponse(response, parts, reply.halfway);
  }

  const server = createServer((request, response) => {
    const wireFormat = WIRE_FORMATS[request.url?.split("?")[0] ?? ""];
    if (!wireFormat)
      return writeError(response, 404, openai.formatError(`No route for ${request.url}.`));
    handleRequest(request, response, wireFormat).catch((error) =>
      writeError(response, 400, wireFormat.formatError(String(error))),
    );
  });
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}

function toCompletion({ text = "", json, calls = [], truncated = false }: Reply): Completion {
  return {
    id: `reply_${randomUUID()}`,
    text: json ? JSON.stringify(json) : text,
    calls: calls.map(({ name, args, id = `call_${randomUUID()}` }) => ({
      id,
      name,
      json: typeof args === "string" ? args : JSON.stringify(args),
    })),
    truncated,
  };
}

async function writeResponse(
  response: ServerResponse,
  parts: string[],
  halfway: Reply["halfway"],
): Promise<void> {
  if (halfway) {
    const firstHalf = parts.splice(0, Math.floor(parts.length / 2)).join("");
    await new Promise((resolve) => response.write(firstHalf, resolve));
    if (halfway === "cut") return void response.destroy();
    await halfway;
  }
  response.end(parts.join(""));
}

function writeError(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json", "retry-after": "0" });
  response.end(JSON.stringify(body));
}
