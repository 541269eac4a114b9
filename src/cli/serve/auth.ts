import { resolve } from "node:path";
import { quote } from "../../core/errors/format.ts";
import type { Authenticate } from "../../server/http/access.ts";
import { UsageError } from "../errors.ts";
import type { Project } from "../project/project.ts";

/** The property in which the LangGraph SDK's `Auth` class stores its handlers. */
interface SdkAuth {
  readonly "~handlerCache"?: { readonly authenticate?: Authenticate; readonly callbacks?: object };
}

/** Imports the function that `--auth` names, or else the one at `auth.path` in langgraph.json. */
export async function loadAuthenticator(
  project: Project,
  authOption: string | undefined,
): Promise<Authenticate | undefined> {
  const { auth } = project.config;
  if (authOption === undefined && auth === undefined) return undefined;
  const reference = authOption === undefined ? Object(auth).path : resolve(authOption);
  if (typeof reference !== "string") {
    throw new UsageError('"auth" in langgraph.json needs a "path", such as "./auth.ts:auth".');
  }
  const exportValue = await project.importExport(reference);
  if (typeof exportValue === "function") return exportValue as Authenticate;

  const label = quote(authOption ?? reference);
  const { authenticate, callbacks = {} } =
    (exportValue as SdkAuth | undefined)?.["~handlerCache"] ?? {};
  if (!authenticate)
    throw new UsageError(`${label} must be a function from a Request to its user.`);
  // Ignoring an authorization rule would allow the requests that it denies.
  if (Object.keys(callbacks).length === 0) return authenticate;
  throw new UsageError(
    `${label} has .on() rules, which this server does not run. Each user can access only their own ` +
      "threads, assistants and store items, so remove the rules that enforce that, and move the " +
      "others into authenticate().",
  );
}
