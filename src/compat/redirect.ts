import { registerHooks } from "node:module";

/** Matches LangGraph's package name in a specifier of its root or of a code subpath. */
const LANGGRAPH_PACKAGE = /^@langchain\/langgraph(?=$|\/(?!package\.json$))/;

let isHookRegistered = false;
let hasRedirected = false;

/** Resolves every later `import` and `require` of LangGraph in this thread to Edgewise. */
export function redirectLangGraph(): void {
  if (isHookRegistered) return;
  isHookRegistered = true;
  registerHooks({
    resolve(specifier, context, nextResolve) {
      if (!LANGGRAPH_PACKAGE.test(specifier)) return nextResolve(specifier, context);
      hasRedirected = true;
      // Resolved from this module, because Edgewise may not be resolvable from the importer.
      const url = import.meta.resolve(specifier.replace(LANGGRAPH_PACKAGE, "edgewise/langgraph"));
      return { url, shortCircuit: true };
    },
  });
}

/** Whether the hook has redirected at least one specifier. */
export function wasRedirected(): boolean {
  return hasRedirected;
}
