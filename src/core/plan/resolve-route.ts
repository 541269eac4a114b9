import { describeType, quote, quoteList, suggestName } from "../errors/format.ts";
import { InvalidEdgeError } from "../errors/graph-errors.ts";
import { isObject } from "../values/plain-object.ts";
import { formatNodeName } from "./diagnostics.ts";
import type { Plan, PlanNode, PlanRouter, Route } from "./plan.ts";
import { END } from "./reserved-names.ts";

/** Labels are truncated in error messages, because a router may return a model's entire reply. */
const MAX_LABEL_LENGTH = 80;

const ROUTE_ORIGINS = {
  router: "The router of",
  goto: "A Command from",
  send: "A Send from",
  routerSend: "A Send from the router of",
};

/** Returns the interned route to `target`, which a Command, Send or router of `source` selected. */
export function resolveTargetRoute(
  plan: Plan,
  source: PlanNode,
  origin: keyof typeof ROUTE_ORIGINS,
  target: unknown,
): Route {
  const cachedRoute = source.dynamicRoutes[origin]?.get(target as string);
  if (cachedRoute) return cachedRoute;

  const { nodes } = plan.definition;
  const kind = origin === "routerSend" ? "send" : origin;
  if (typeof target !== "string" || !(nodes.has(target) || (target === END && kind !== "send"))) {
    const [description, hint] =
      typeof target === "string"
        ? [
            formatNodeName(target.slice(0, MAX_LABEL_LENGTH)),
            suggestName(target, nodes.keys(), "nodes"),
          ]
        : [describeType(target), "Give the name of a node, or END."];
    throw new InvalidEdgeError(
      "UNKNOWN_NODE",
      `${ROUTE_ORIGINS[origin]} ${formatNodeName(source.name)} chose ${description}, which is not a node. ${hint}`,
      { node: source.name },
    );
  }
  const hasLabel = origin === "router" || origin === "routerSend";
  const route: Route = { source: source.name, target, kind, ...(hasLabel && { label: target }) };
  source.dynamicRoutes[origin] ??= new Map();
  source.dynamicRoutes[origin].set(target, route);
  return route;
}

/** Returns the route for the `label` that `router` returned. END needs no entry in the path map. */
export function resolveLabelRoute(
  plan: Plan,
  source: PlanNode,
  router: PlanRouter,
  label: unknown,
): Route {
  if (router.routes === undefined) return resolveTargetRoute(plan, source, "router", label);
  const text = isObject(label) ? undefined : String(label);
  const route = router.routes.get(text as string);
  if (route) return route;
  if (label === END) return resolveTargetRoute(plan, source, "router", END);

  const description =
    text === undefined || label == null
      ? describeType(label)
      : quote(text.slice(0, MAX_LABEL_LENGTH));
  throw new InvalidEdgeError(
    "UNMAPPED_LABEL",
    `The router of ${formatNodeName(source.name)} returned ${description}, which its path map lacks. ` +
      `Return one of ${quoteList(router.routes.keys())}, or add the label to the map.`,
    { node: source.name },
  );
}
