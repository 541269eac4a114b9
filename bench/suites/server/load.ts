/** Load generators on `node:http`. The SDK would use more CPU than the server, on the same cores. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { computeMedian, fromBytes, fromSeconds } from "../../harness/measure.ts";
import type { Measurement } from "../../harness/suite.ts";
import type { Deployment } from "./deployment.ts";

const agent = new Agent({ keepAlive: true });
const WARM_UP_SECONDS = 2;
const SAMPLING_SECONDS = 3;

async function post(url: string, body: object): Promise<IncomingMessage> {
  const headers = { "content-type": "application/json" };
  const [response] = await once(
    request(url, { method: "POST", agent, headers }).end(JSON.stringify(body)),
    "response",
  );
  assert.equal(response.statusCode, 200);
  return response.setEncoding("utf8");
}

async function readText(
  response: IncomingMessage,
  onData?: (receivedText: string) => void,
): Promise<string> {
  let text = "";
  response.on("data", (data) => {
    text += data;
    onData?.(text);
  });
  await once(response, "end");
  return text;
}

async function createThread(url: string): Promise<string> {
  return `${url}/threads/${JSON.parse(await readText(await post(`${url}/threads`, {}))).thread_id}`;
}

export interface Load {
  readonly clients: number;
  readonly threadForEachRun?: boolean;
  /** Records in the state, which each `values` event repeats. */
  readonly items?: number;
  /** Replaces the three steps by one node that streams this many chunks, and measures per chunk. */
  readonly chunks?: number;
}

/** Streams one run, checks its events, and returns the seconds until the first one. */
async function streamRun(thread: string, count: number, { items, chunks }: Load): Promise<number> {
  const records =
    items && Array.from({ length: items }, (_, id) => ({ id, count, text: "x".repeat(70) }));
  const body = chunks
    ? { assistant_id: "talking", input: { count: chunks }, stream_mode: ["custom"] }
    : {
        assistant_id: "three",
        input: { count, items: records },
        stream_mode: ["values", "updates"],
      };
  const start = performance.now();
  let firstEventTime = 0;
  const text = await readText(await post(`${thread}/runs/stream`, body), (receivedText) => {
    if (firstEventTime === 0 && receivedText.includes("event: "))
      firstEventTime = performance.now();
  });
  assert.equal(text.match(/^event: (values|updates|custom)$/gm)?.length, chunks ?? 7);
  assert.ok(text.includes(chunks ? `{"token":${chunks - 1}}` : `{"c":{"count":${count + 3}}}`));
  return (firstEventTime - start) / 1e3;
}

/** Each client streams runs sequentially. Returns every run's time to its first event. */
async function generateLoad(url: string, load: Load, durationSeconds: number): Promise<number[]> {
  const latencies: number[] = [];
  const end = performance.now() + durationSeconds * 1e3;
  const runClient = async () => {
    let thread = await createThread(url);
    while (performance.now() < end) {
      latencies.push(await streamRun(thread, latencies.length, load));
      if (load.threadForEachRun) thread = await createThread(url);
    }
  };
  await Promise.all(Array.from({ length: load.clients }, runClient));
  return latencies;
}

/** Measures the inverse of throughput. With `--cpu`, it counts only the Node servers' CPU time. */
export async function measureRunTime(deployment: Deployment, load: Load): Promise<Measurement> {
  const readClock = async () =>
    process.env.BENCH_CPU ? (await deployment.getUsage()).cpu : performance.now() / 1e3;
  await generateLoad(deployment.url, load, WARM_UP_SECONDS);
  const start = await readClock();
  const { length } = await generateLoad(deployment.url, load, SAMPLING_SECONDS);
  return fromSeconds(((await readClock()) - start) / length / (load.chunks ?? 1));
}

export async function measureFirstEvent({ url }: Deployment, load: Load): Promise<Measurement> {
  await generateLoad(url, load, WARM_UP_SECONDS);
  return fromSeconds(computeMedian(await generateLoad(url, load, 1)));
}

/** Starts a run that never ends. The returned function waits for the pid of its next worker. */
async function openStream(url: string): Promise<() => Promise<number>> {
  const body = { assistant_id: "waiting", input: {}, stream_mode: ["custom"] };
  const response = await post(`${await createThread(url)}/runs/stream`, body);
  const chunks = response.on("error", () => {})[Symbol.asyncIterator]();
  return async () => {
    for (;;) {
      const { done, value } = await chunks.next();
      assert.ok(!done, "The stream ended.");
      const pid = /"pid":(\d+)/.exec(value)?.[1];
      if (pid) return Number(pid);
    }
  };
}

/** The server's peak resident memory, with a run in progress behind each stream. */
export async function measureStreamMemory(
  deployment: Deployment,
  count: number,
): Promise<Measurement> {
  const clientCount = 20;
  const runClient = async () => {
    for (let opened = 0; opened < count / clientCount; opened++)
      await (await openStream(deployment.url))();
  };
  await Promise.all(Array.from({ length: clientCount }, runClient));
  return fromBytes((await deployment.getUsage()).peakBytes);
}

/** Measures the time from sending `signal` to a worker until another worker streams its run. */
export async function measureTakeover(
  deployment: Deployment,
  signal: NodeJS.Signals,
): Promise<Measurement> {
  const waitForWorkerPid = await openStream(deployment.url);
  const workerPid = await waitForWorkerPid();
  const start = performance.now();
  deployment.processes.find(({ pid }) => pid === workerPid)?.kill(signal);
  assert.notEqual(await waitForWorkerPid(), workerPid);
  return fromSeconds((performance.now() - start) / 1e3);
}
