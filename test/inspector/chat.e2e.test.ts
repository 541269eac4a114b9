import { createAgent as createSdkAgent } from "edgewise/ai-sdk";
import { createAgent } from "edgewise/langchain";
import { describe, expect, test } from "vitest";
import { graph as supportGraph } from "../../examples/agents/support-agent.ts";
import * as aiSdk from "../integrations/ai-sdk/fixtures.ts";
import * as langchain from "../integrations/langchain/fixtures.ts";
import { isBrowserMissing } from "../support/browser.ts";
import { createGate } from "../support/gate.ts";
import { openInspector, pollText, pollTexts, pollValue } from "./inspector-page.ts";

const MODEL_REPLY =
  "It is sunny in Oslo today, with a light wind from the south and no rain to come.";

const createLangChainAgentFactory = (provider) => async (getWeather, replies) => {
  const { model } = await langchain.startScriptedModel(provider, ...replies);
  return createAgent({ model, tools: [langchain.createTool("weather", getWeather)] });
};

const agentFactories = {
  OpenAI: createLangChainAgentFactory("openai"),
  Anthropic: createLangChainAgentFactory("anthropic"),
  "the AI SDK": async (getWeather, replies) => {
    const { modelOptions } = await aiSdk.startScriptedModel(...replies);
    return createSdkAgent({ ...modelOptions, tools: { weather: aiSdk.createTool(getWeather) } });
  },
};

describe.skipIf(isBrowserMissing)("chat", () => {
  test.each(Object.keys(agentFactories))(
    "tool calls and tokens stream in from %s",
    async (name) => {
      const [toolGate, tokenGate] = [createGate(), createGate()];
      const agent = await agentFactories[name](
        () => toolGate.opened.then(() => "Sunny"),
        [
          { calls: [{ name: "weather", args: { city: "Oslo" } }] },
          { text: MODEL_REPLY, halfway: tokenGate.opened },
        ],
      );
      const { page, sendMessage, messages, threadStatus, expectNoOverflow } = await openInspector({
        agent,
      });
      await sendMessage("How is Oslo?");
      const initialMessages = ["How is Oslo?", 'weather {"city":"Oslo"}'];
      await pollTexts(messages).toEqual(initialMessages);
      await pollText(page.locator(".running-tool")).toBe("Calling weather");

      toolGate.open();
      await pollTexts(messages).toEqual([
        ...initialMessages,
        "Sunny",
        expect.stringMatching(/^It is sunny/),
      ]);
      expect(await messages.last().innerText()).not.toBe(MODEL_REPLY);
      await page.reload();
      await pollText(messages.nth(3)).toMatch(/^It is sunny/);
      if (name === "OpenAI") await expectNoOverflow("streaming");

      tokenGate.open();
      await pollText(threadStatus).toBe("Done");
      await pollTexts(messages).toEqual([...initialMessages, "Sunny", MODEL_REPLY]);
    },
  );

  test("Stop cancels a run and its model request, and Continue resumes it", async () => {
    const replies = [{ text: MODEL_REPLY, halfway: createGate().opened }, "Sunny."];
    const { model, requests } = await langchain.startScriptedModel("openai", ...replies);
    const { sendMessage, messages, getButton, threadStatus } = await openInspector({
      chat: langchain.buildChatGraph(model),
    });
    await sendMessage("How is Oslo?");
    await pollText(messages.nth(1)).toMatch(/^It is sunny/);
    await getButton("Stop").click();
    expect(await requests[0].completed).toBe(false);
    await getButton("Continue").click();
    await pollTexts(messages).toEqual(["How is Oslo?", "Sunny."]);
    await pollText(threadStatus).toBe("Done");
  });

  test("the support agent interrupts before a refund, and resumes with the decision", async () => {
    const { sendMessage, getRegion, getButton, messages, getNode, expectNoOverflow } =
      await openInspector({ support: supportGraph });
    await sendMessage("My order A-1001 arrived broken. I want a refund.");
    await pollText(getRegion("Interrupt in approve")).toContain("Refund $42 for the teapot?");
    await pollValue(() => getNode("approve").getAttribute("data-status")).toBe("interrupted");
    await expectNoOverflow("approval");
    await getButton("No").click();
    await pollText(messages.last()).toBe("We cannot refund order A-1001.");
  });

  test("markup in a message, the state, a name or an error is rendered as text", async () => {
    const markup = '<img src="/x" onerror="document.title=1"><b>bold</b>';
    const { model } = await langchain.startScriptedModel("openai", markup, {
      status: 400,
      text: markup,
    });
    const inspector = await openInspector({ [markup]: langchain.buildChatGraph(model) });
    const { page, sendMessage, messages, threadStatus, getRegion, getButton } = inspector;
    await sendMessage(markup);
    await pollTexts(messages).toEqual([markup, markup]);
    await pollText(threadStatus).toBe("Done");
    await getButton("Step").click();
    await getRegion("Changes").getByRole("button").first().click();
    await pollText(getRegion("Changes")).toContain(markup);
    await getButton("Run").click();
    await sendMessage("Again");
    await pollText(page.getByRole("alert")).toContain(markup);
    expect(await page.locator("img[onerror], b").count()).toBe(0);
  });
});
