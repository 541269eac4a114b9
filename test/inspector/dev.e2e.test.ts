import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { isBrowserMissing } from "../support/browser.ts";
import { createTempDirectory } from "../support/temp-directory.ts";
import { openPage, pollText, pollTexts, pollValue } from "./inspector-page.ts";

const REPOSITORY_ROOT = join(import.meta.dirname, "../..");

const buildGraphSource = (nodeName: string, nextNode = "END") => `
import { Annotation, END, START, StateGraph } from "edgewise";
import { greeting } from "./greeting.ts";

export const graph = new StateGraph(Annotation.Root({ message: Annotation<string>() }))
  .addNode("${nodeName}", () => ({ message: greeting }))
  .addEdge(START, "${nodeName}")
  .addEdge("${nodeName}", ${nextNode})
  .compile();`;

const buildGreetingSource = (word: string) => `export const greeting: string = "${word}";`;

/** Runs `edgewise dev` in a new project that contains `files`. */
async function startDevServer(files: Record<string, string>, flags: string[] = []) {
  const directory = createTempDirectory();
  mkdirSync(join(directory, "node_modules"));
  symlinkSync(REPOSITORY_ROOT, join(directory, "node_modules/edgewise"));
  /** Saves atomically, with a rename, as many editors do. */
  const saveFile = (name: string, content: string) => {
    writeFileSync(join(directory, `${name}~`), content);
    renameSync(join(directory, `${name}~`), join(directory, name));
  };
  for (const [name, content] of Object.entries(files)) saveFile(name, content);

  const cliPath = join(REPOSITORY_ROOT, "dist/cli/main.js");
  const args = [cliPath, "dev", "graph.ts", "--port", "0", ...flags];
  const browserScript = join(directory, "browser");
  writeFileSync(browserScript, '#!/bin/sh\necho "$1" >> opened', { mode: 0o755 });
  const readOpenedUrls = () =>
    readFileSync(join(directory, "opened"), { encoding: "utf8", flag: "a+" });
  const env = { ...process.env, BROWSER: browserScript };
  const child = spawn(process.execPath, args, { cwd: directory, env });
  const exitPromise = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exitPromise;
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
  await pollValue(() => output).toContain("for the inspector");
  const [url] = /http:\S+/.exec(output);
  return { url, readOpenedUrls, saveFile, child, exitPromise, getOutput: () => output };
}

describe.skipIf(isBrowserMissing)("edgewise dev", () => {
  test("reloads when a file or its import changes, retains the threads, and shows load errors", async () => {
    const project = await startDevServer({
      "graph.ts": buildGraphSource("greet"),
      "greeting.ts": buildGreetingSource("hello"),
    });
    const { saveFile, getOutput } = project;
    const { page, getButton, getRegion, getNode, stepNames, expectNoOverflow } = await openPage(
      project.url,
    );
    await getButton("Run").last().click();
    await pollText(getRegion("State")).toContain('message "hello"');

    saveFile("greeting.ts", buildGreetingSource("hej"));
    await pollValue(getOutput).toContain("Reloaded");
    await getButton("Run").last().click();
    await pollText(getRegion("State")).toContain('message "hej"');

    saveFile("graph.ts", buildGraphSource("greet", '"nowhere"'));
    await pollText(getRegion("Load errors")).toMatch(/"nowhere".*graph\.ts:8/);
    expect(await getNode("greet").isVisible()).toBe(true);
    await expectNoOverflow("load-errors");

    saveFile("graph.ts", buildGraphSource("welcome"));
    await getNode("welcome").waitFor();
    expect(await getRegion("Load errors").count()).toBe(0);
    await page.reload();
    await pollTexts(stepNames).toEqual(["Input", "greet", "Input", "greet"]);
    expect(project.readOpenedUrls()).toBe("");
  });

  test("--open passes the URL to the browser", async () => {
    const files = {
      "graph.ts": buildGraphSource("greet"),
      "greeting.ts": buildGreetingSource("hello"),
    };
    const { url, readOpenedUrls } = await startDevServer(files, ["--open"]);
    await pollValue(readOpenedUrls).toBe(`${url}\n`);
  });

  test("starts even if the source fails to load, recovers, and stops on a signal", async () => {
    const files = { "graph.ts": buildGraphSource("greet") };
    const { url, saveFile, child, exitPromise } = await startDevServer(files);
    const { getRegion, getNode, expectNoOverflow } = await openPage(url);
    await pollText(getRegion("Load errors")).toContain("greeting.ts");
    await expectNoOverflow("initial-load-errors");
    saveFile("greeting.ts", "export const greeting = ;");
    await pollText(getRegion("Load errors")).toContain("greeting.ts:1");
    saveFile("greeting.ts", buildGreetingSource("hello"));
    await getNode("greet").waitFor();

    child.kill("SIGINT");
    expect(await exitPromise).toEqual([0, null]);
  });
});
