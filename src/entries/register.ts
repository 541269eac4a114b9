/** `edgewise/register`: `node --import edgewise/register app.js` runs a LangGraph program. */
import { redirectLangGraph } from "../compat/redirect.ts";

redirectLangGraph();
