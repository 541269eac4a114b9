import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { quote, suggestName } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";

/** Passed to the provider's client, so any other option of that client is also accepted. */
export interface ChatModelOptions {
  apiKey?: string | undefined;
  /** Overrides the URL of the provider's API. With `openai`, any OpenAI-compatible server works. */
  baseUrl?: string | undefined;
  temperature?: number | undefined;
  maxRetries?: number | undefined;
  [option: string]: unknown;
}

/** A chat model that supports `bindTools`, as the clients of all supported providers do. */
export type ChatModel = BaseChatModel & Required<Pick<BaseChatModel, "bindTools">>;

interface Provider {
  readonly package: string;
  readonly className: string;
  /** Returns the client options that set its API URL to `baseUrl`. */
  getUrlOptions(baseUrl: string, options: ChatModelOptions): object;
}

const GOOGLE: Provider = {
  package: "@langchain/google-genai",
  className: "ChatGoogleGenerativeAI",
  getUrlOptions: (baseUrl) => ({ baseUrl }),
};

const PROVIDERS = new Map<string, Provider>([
  [
    "openai",
    {
      package: "@langchain/openai",
      className: "ChatOpenAI",
      getUrlOptions: (baseURL, { configuration }) => ({
        configuration: { ...(configuration as object), baseURL },
      }),
    },
  ],
  [
    "anthropic",
    {
      package: "@langchain/anthropic",
      className: "ChatAnthropic",
      getUrlOptions: (anthropicApiUrl) => ({ anthropicApiUrl }),
    },
  ],
  ["google", GOOGLE],
  ["google-genai", GOOGLE],
  [
    "ollama",
    {
      package: "@langchain/ollama",
      className: "ChatOllama",
      getUrlOptions: (baseUrl) => ({ baseUrl }),
    },
  ],
]);

/** Splits `provider:model` at the first colon, because the model's name may contain one. */
export function parseModelName(name: string): { provider: Provider; model: string } {
  const [, prefix, model] = /^([^:]+):(.+)$/.exec(name) ?? [];
  if (prefix === undefined || model === undefined) {
    throw new GraphValueError(
      "INVALID_MODEL",
      `The model ${quote(name)} must be written as provider:model, such as "openai:gpt-4.1-mini".`,
    );
  }
  const provider = PROVIDERS.get(prefix);
  if (provider) return { provider, model };
  throw new GraphValueError(
    "INVALID_MODEL",
    `Unknown provider ${quote(prefix)}. ${suggestName(prefix, PROVIDERS.keys(), "providers")}`,
  );
}

/** Loads and creates the LangChain client for `name`, such as `"openai:gpt-4.1-mini"`. */
export async function initChatModel(
  name: string,
  { baseUrl, ...options }: ChatModelOptions = {},
): Promise<ChatModel> {
  const { provider, model } = parseModelName(name);
  // The client would ignore this key, and send the conversation and the API key to its default URL.
  const misspelledKey = Object.keys(options).find((key) => /^base_?url$/i.test(key));
  if (misspelledKey !== undefined) {
    throw new GraphValueError(
      "UNSUPPORTED_OPTION",
      `initChatModel has no option ${quote(misspelledKey)}. Use baseUrl.`,
    );
  }
  const Client = (await importProviderPackage(provider.package))[provider.className] as new (
    fields: object,
  ) => ChatModel;
  if (baseUrl === undefined) return new Client({ ...options, model });
  // Without an explicit `apiKey`, the client would send the environment's key to `baseUrl`.
  const apiKey = options.apiKey ?? "none";
  return new Client({ ...options, model, apiKey, ...provider.getUrlOptions(baseUrl, options) });
}

async function importProviderPackage(name: string): Promise<Record<string, unknown>> {
  try {
    return await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (!code?.endsWith("MODULE_NOT_FOUND") || !message.includes(`'${name}'`)) throw cause;
    throw new GraphValueError(
      "MISSING_PACKAGE",
      `This model requires ${name}. Run: npm install ${name}`,
      { cause },
    );
  }
}
