import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { interrupt, MessagesAnnotation } from "edgewise/langchain";
import { build } from "esbuild";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startScriptedModel } from "../integrations/langchain/fixtures.ts";
import { isBrowserMissing, launchBrowser } from "../support/browser.ts";
import { createGate } from "../support/gate.ts";
import { compileChain } from "./graphs.ts";
import { getFixturePath } from "./processes.ts";
import { startServer, waitUntil } from "./test-server.ts";

vi.setConfig({ testTimeout: 90_000 });

const LONG_REPLY = "one two three four five six seven eight nine ten";

describe.skipIf(isBrowserMissing)("in Chromium", () => {
  let browser: Browser;
  let site: Server;
  beforeAll(async () => {
    const { outputFiles } = await build({
      entryPoints: [getFixturePath("chat-page.tsx")],
      bundle: true,
      write: false,
      format: "esm",
      jsx: "automatic",
    });
    site = createServer((request, response) => {
      const isScript = request.url === "/page.js";
      response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
      response.end(
        isScript
          ? outputFiles[0].text
          : '<div id="root"></div><script type="module" src="/page.js"></script>',
      );
    });
    await once(site.listen(0, "127.0.0.1"), "listening");
    browser = await launchBrowser();
  });
  afterAll(async () => {
    await browser?.close();
    site.close().closeAllConnections();
  });

  /** The page and the server have different origins, as a front end in development has. */
  async function openChat(hook, ...replies) {
    const { model } = await startScriptedModel("openai", ...replies);
    const approve = ({ messages }) =>
      messages.at(-1).text === "pay"
        ? { messages: [{ role: "user", content: `approved: ${interrupt("Sure?")}` }] }
        : {};
    const reply = async ({ messages }) => ({ messages: [await model.invoke(messages)] });
    const { url, client } = await startServer({
      agent: compileChain({ approve, reply }, {}, MessagesAnnotation),
    });
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    page.on("pageerror", (error) => expect.soft(error).toBeUndefined());
    await page.goto(`http://127.0.0.1:${site.address().port}/?hook=${hook}&api=${url}`);

    const readView = async () => [
      ...(await page.locator("p").allTextContents()),
      await page.locator("output").textContent(),
    ];
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    return {
      page,
      client,
      press,
      getThreadId: () => new URL(page.url()).searchParams.get("thread"),
      expectView: (...expected) => expect.poll(readView, { timeout: 30_000 }).toEqual(expected),
      async send(text, button = "Send") {
        await page.locator("input").fill(text);
        await press(button);
      },
    };
  }

  const partialReply = expect.stringMatching(/^one two (\w+ ){1,6}$/);

  describe.for([
    ["the SDK's useStream", "sdk"],
    ["@langchain/react", "react"],
  ])("%s", ([, hook]) => {
    test("streams a reply token by token", async () => {
      const { opened, open } = createGate();
      const { send, expectView } = await openChat(hook, "Hello.", {
        text: LONG_REPLY,
        halfway: opened,
      });
      await send("hi");
      await expectView("hi", "Hello.", "idle");
      await send("count");
      await expectView("hi", "Hello.", "count", partialReply, "loading");
      open();
      await expectView("hi", "Hello.", "count", LONG_REPLY, "idle");
    });

    test("is interrupted, and resumes after a reload", async () => {
      const { send, expectView, press, page } = await openChat(hook, "Paid.");
      const interruptButton = page.getByRole("button", { name: "Sure?" });
      await send("pay");
      await interruptButton.waitFor();
      await expectView("pay", "idle");
      await page.reload();
      await press("Sure?");
      await expectView("pay", "approved: yes", "Paid.", "idle");
      expect(await interruptButton.count()).toBe(0);
    });

    test("stops a run, and continues the chat", async () => {
      const { send, expectView, press, client, getThreadId } = await openChat(
        hook,
        { text: LONG_REPLY, halfway: createGate().opened },
        "Fine.",
      );
      await send("count");
      await expectView("count", partialReply, "loading");
      await press("Stop");
      await waitUntil(
        async () => (await client.runs.list(getThreadId()))[0].status === "interrupted",
      );
      await send("again");
      // @langchain/react shows the received part of an unsaved message until the page is reloaded.
      await expectView(
        "count",
        "again",
        "Fine.",
        ...(hook === "react" ? [partialReply] : []),
        "idle",
      );
    });

    test("rejoins a run after a reload", async () => {
      const { opened, open } = createGate();
      const { send, expectView, page } = await openChat(hook, "Hello.", {
        text: LONG_REPLY,
        halfway: opened,
      });
      await send("hi");
      await expectView("hi", "Hello.", "idle");
      await send("count");
      await expectView("hi", "Hello.", "count", partialReply, "loading");
      await page.reload();
      await expectView("hi", "Hello.", "count", partialReply, "loading");
      open();
      await expectView("hi", "Hello.", "count", LONG_REPLY, "idle");
    });

    test("edits a message, which creates a branch", async () => {
      const { send, expectView, press, page } = await openChat(
        hook,
        "Hello.",
        "Tea it is.",
        "Jam it is.",
      );
      await send("hi");
      await expectView("hi", "Hello.", "idle");
      await send("tea");
      await expectView("hi", "Hello.", "tea", "Tea it is.", "idle");
      await send("jam", "Edit tea");
      await expectView("hi", "Hello.", "jam", "Jam it is.", "idle");
      await page.reload();
      await expectView("hi", "Hello.", "jam", "Jam it is.", "idle");
      // Only this hook can switch branches.
      if (hook !== "sdk") return;
      await press("Branch 1");
      await expectView("hi", "Hello.", "tea", "Tea it is.", "idle");
    });

    test("shows a run's error", async () => {
      const { send, expectView } = await openChat(hook, { status: 400, text: "No credit." });
      await send("hi");
      await expectView("hi", expect.stringMatching(/^error: .*No credit/));
    });
  });
});
