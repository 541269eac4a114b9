/** Matches the variables that enable LangSmith, or set a model client's URL, API key or proxy. */
const SERVICE_VARIABLE =
  /^(LANGSMITH|LANGCHAIN|OPENAI|AZURE_OPENAI|ANTHROPIC|GEMINI|OLLAMA|AI_GATEWAY)_|^(GOOGLE_API_KEY|OTEL_ENABLED|NODE_USE_ENV_PROXY)$/;

/** Deletes those variables from `process.env`, so that a scripted run contacts no real service. */
export function clearServiceVariables(): void {
  for (const name of Object.keys(process.env)) {
    if (SERVICE_VARIABLE.test(name)) delete process.env[name];
  }
}
