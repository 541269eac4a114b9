import { describeType, quote, suggestName } from "../errors/format.ts";
import { GraphValueError } from "../errors/graph-errors.ts";
import { rejectUnknownOptions } from "../options.ts";
import { isPlainObject } from "../values/plain-object.ts";
import type { NodeDefinition } from "./definition.ts";
import type { CachePolicy, RetryPolicy, TimeoutPolicy } from "./policies.ts";

export type NodePolicies = Pick<
  NodeDefinition,
  "retryPolicy" | "timeout" | "errorHandler" | "cachePolicy"
>;

type Rule = readonly [expected: string, isValid: (value: unknown) => boolean];

function createMinimumRule(expected: string, minimum: number): Rule {
  return [expected, (value) => typeof value === "number" && value >= minimum];
}

const FUNCTION: Rule = ["a function", (value) => typeof value === "function"];
const BOOLEAN: Rule = ["true or false", (value) => typeof value === "boolean"];
const INTERVAL = createMinimumRule("a number of milliseconds, 0 or more", 0);
const TIMEOUT = createMinimumRule("a number of milliseconds above 0", Number.MIN_VALUE);

const RETRY_RULES: Record<keyof RetryPolicy, Rule> = {
  maxAttempts: createMinimumRule("a number, 1 or more", 1),
  initialInterval: INTERVAL,
  backoffFactor: createMinimumRule("a number, 0 or more", 0),
  maxInterval: INTERVAL,
  jitter: BOOLEAN,
  retryOn: FUNCTION,
  logWarning: BOOLEAN,
};

const TIMEOUT_RULES: Record<keyof TimeoutPolicy, Rule> = {
  runTimeout: TIMEOUT,
  idleTimeout: TIMEOUT,
  refreshOn: ['"auto" or "heartbeat"', (value) => value === "auto" || value === "heartbeat"],
};

const CACHE_RULES: Record<keyof CachePolicy, Rule> = {
  keyFunc: FUNCTION,
  ttl: createMinimumRule("a number of seconds, 0 or more", 0),
};

export const POLICY_OPTIONS = ["retryPolicy", "timeout", "errorHandler", "cachePolicy"];

export function validateTaskOptions(options: {
  name: string;
  retry?: NodePolicies["retryPolicy"];
  timeout?: NodePolicies["timeout"];
}): void {
  const owner = `task ${quote(options.name)}`;
  rejectUnknownOptions(`The ${owner}`, options, ["name", "key", "retry", "timeout"]);
  parsePolicies({ retryPolicy: options.retry, timeout: options.timeout }, owner);
}

/** Validates and copies `policies`. `owner` names the node, or the node defaults, in errors. */
export function parsePolicies(policies: NodePolicies, owner: string, node?: string): NodePolicies {
  const createError = (option: string, problem: string): GraphValueError =>
    new GraphValueError("INVALID_POLICY", `The ${option} of ${owner} ${problem}`, { node });

  function parseValue<Value>(option: string, value: Value, [expected, isValid]: Rule): Value {
    if (value === undefined || isValid(value)) return value;
    const actual = typeof value === "number" ? value : describeType(value);
    throw createError(option, `must be ${expected}, but is ${actual}.`);
  }

  function parseObject<Policy>(
    option: string,
    policy: Policy,
    rules: Record<string, Rule>,
  ): Policy {
    parseValue(option, policy, ["an object", isPlainObject]);
    for (const [name, value] of Object.entries(policy as object)) {
      if (!Object.hasOwn(rules, name)) {
        const hint = suggestName(name, Object.keys(rules), "settings");
        throw createError(option, `has no setting ${quote(name)}. ${hint}`);
      }
      parseValue(`${option}.${name}`, value, rules[name] as Rule);
    }
    return { ...policy };
  }

  const { retryPolicy, timeout, errorHandler, cachePolicy } = policies;
  return {
    retryPolicy:
      retryPolicy === undefined ? undefined : parseObject("retryPolicy", retryPolicy, RETRY_RULES),
    timeout: isPlainObject(timeout)
      ? parseObject("timeout", timeout, TIMEOUT_RULES)
      : parseValue("timeout", timeout, TIMEOUT),
    errorHandler: parseValue("errorHandler", errorHandler, FUNCTION),
    cachePolicy: isPlainObject(cachePolicy)
      ? parseObject("cachePolicy", cachePolicy, CACHE_RULES)
      : parseValue("cachePolicy", cachePolicy, BOOLEAN),
  };
}

/** Returns `target` with each undefined policy taken from `defaults`. */
export function mergePolicies<Target extends NodePolicies>(
  target: Target,
  defaults: NodePolicies,
): Target {
  return {
    ...target,
    retryPolicy: target.retryPolicy ?? defaults.retryPolicy,
    timeout: target.timeout ?? defaults.timeout,
    errorHandler: target.errorHandler ?? defaults.errorHandler,
    cachePolicy: target.cachePolicy ?? defaults.cachePolicy,
  };
}
