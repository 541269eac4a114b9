import { quote, suggestName } from "./errors/format.ts";
import { GraphValueError } from "./errors/graph-errors.ts";

/** Throws if `options` defines a key that is not in `knownNames`. `owner` names the function. */
export function rejectUnknownOptions(
  owner: string,
  options: object | null | undefined,
  knownNames: readonly string[],
): void {
  for (const name in options) {
    if (knownNames.includes(name) || Reflect.get(options, name) === undefined) continue;
    const hint = suggestName(name, knownNames, "options");
    throw new GraphValueError("INVALID_OPTION", `${owner} has no option ${quote(name)}. ${hint}`);
  }
}
