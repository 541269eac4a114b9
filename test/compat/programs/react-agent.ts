import { AIMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { Annotation, MemorySaver, MessagesAnnotation } from "@langchain/langgraph";
import { createReactAgent, ToolNode, withAgentName } from "@langchain/langgraph/prebuilt";
import { initChatModel } from "langchain";
import { z } from "zod";
import {
  callTools,
  createInput,
  createTool,
  startScriptedModel,
  THREAD_CONFIG,
  weather,
} from "./fixtures.ts";
import { expandCallModes } from "./scenarios.ts";

const osloCall = ["weather", { city: "Oslo" }];
const toolLoopReplies = [callTools(osloCall), "Sunny."];
const Forecast = z.object({ sunny: z.boolean() });
const returnDirectTool = createTool("last", () => "The end.", { returnDirect: true });

const defineSingleTurn =
  (options, replies = toolLoopReplies, input = createInput()) =>
  async (runGraph) => {
    const llm = await startScriptedModel(...replies);
    const extraOptions = typeof options === "function" ? await options(llm) : options;
    return runGraph(createReactAgent({ llm, tools: [weather], ...extraOptions }), input, {
      context: { n: 1 },
    });
  };

export default {
  ...expandCallModes({
    "a name and a prompt": defineSingleTurn({ name: "forecaster", prompt: "Be brief." }),
    "a SystemMessage": defineSingleTurn({ stateModifier: new SystemMessage("Be brief.") }),
    "a messageModifier": defineSingleTurn({
      messageModifier: (messages) => [new SystemMessage("Hm."), ...messages],
    }),
    "a Runnable prompt": defineSingleTurn({
      prompt: RunnableLambda.from(({ messages }) => messages),
    }),
    "a prompt from the state and context": defineSingleTurn(
      {
        stateSchema: Annotation.Root({ ...MessagesAnnotation.spec, user: Annotation }),
        prompt: ({ user, messages }, { context }) => [["system", user + context.n], ...messages],
      },
      toolLoopReplies,
      { ...createInput(), user: "Ada" },
    ),
    "a ToolNode": defineSingleTurn({ tools: new ToolNode([weather]) }),
    "a model whose tools are bound": defineSingleTurn((llm) => ({ llm: llm.bindTools([weather]) })),
    "a model in a sequence": defineSingleTurn((llm) => ({
      llm: RunnableLambda.from((messages) => messages).pipe(llm),
    })),
    "a model from initChatModel": defineSingleTurn(async ({ clientConfig: { baseURL } }) => ({
      llm: await initChatModel("openai:gpt-4o", { apiKey: "none", configuration: { baseURL } }),
    })),
    "a model selected for each call": defineSingleTurn((llm) => ({
      llm: ({ messages }) => (messages.length === 1 ? llm.bindTools([weather]) : llm),
    })),
    "a task for each tool call": defineSingleTurn({ version: "v2" }, [
      callTools(osloCall, osloCall),
      "Sunny.",
    ]),
    returnDirect: defineSingleTurn({ tools: [returnDirectTool] }, [callTools(["last"])]),
    "structured output": defineSingleTurn({ responseFormat: Forecast }, [
      ...toolLoopReplies,
      { json: { sunny: true } },
    ]),
    "structured output with a prompt": defineSingleTurn(
      { responseFormat: { schema: Forecast, prompt: "Fill." } },
      ["Sunny.", { json: { sunny: true } }],
    ),
    "a hook selects the model's input": defineSingleTurn({
      preModelHook: ({ messages }) => ({ llmInputMessages: [`${messages.length} messages`] }),
    }),
    "a hook supplies a tool result": defineSingleTurn({
      postModelHook: ({ messages }) => ({
        messages: messages
          .at(-1)
          .tool_calls.map(({ id }) => new ToolMessage({ tool_call_id: id, content: "Denied." })),
      }),
    }),
    "inline names": defineSingleTurn({ name: "forecaster", includeAgentName: "inline" }, [
      callTools(osloCall),
      "<name>forecaster</name><content>Sunny.</content>",
    ]),
    "a breakpoint": async (runGraph) => {
      const agent = createReactAgent({
        llm: await startScriptedModel(...toolLoopReplies),
        tools: [weather],
        checkpointSaver: new MemorySaver(),
        interruptBefore: ["tools"],
      });
      await runGraph(agent, createInput(), THREAD_CONFIG);
      return [
        (await agent.getState(THREAD_CONFIG)).next,
        await runGraph(agent, null, THREAD_CONFIG),
      ];
    },
  }),
  "the same nodes and edges": async () => {
    const llm = await startScriptedModel();
    const hooks = { preModelHook() {}, postModelHook() {} };
    return [{}, { tools: [returnDirectTool] }, { ...hooks, responseFormat: Forecast }].map(
      (options) => {
        const { edges } = createReactAgent({ llm, tools: [weather], ...options }).getGraph();
        return edges.map(({ source, target }) => `${source} ${target}`).sort();
      },
    );
  },
  "withAgentName, on blocks": async () => {
    const observedValues = [];
    const echo = RunnableLambda.from(([{ content }]) => {
      observedValues.push(content);
      return new AIMessage({ content });
    });
    for (const content of [[{ type: "text", text: "a" }, { type: "x" }], [{ type: "x" }]]) {
      const reply = await withAgentName(echo, "inline").invoke([
        new AIMessage({ content, name: "b" }),
      ]);
      observedValues.push([reply.content, reply.name]);
    }
    return observedValues;
  },
};
