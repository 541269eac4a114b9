const MAX_LISTED_NAMES = 12;

/** Quotes `name` for an error message, escaping C0 and C1 control characters. */
export function quote(name: string): string {
  return JSON.stringify(name).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}

/** Formats `names` as `"a", "b", "c"`, truncated after `MAX_LISTED_NAMES`. */
export function quoteList(names: Iterable<string>): string {
  const allNames = [...names];
  const list = allNames.slice(0, MAX_LISTED_NAMES).map(quote).join(", ");
  const omittedCount = allNames.length - MAX_LISTED_NAMES;
  return omittedCount > 0 ? `${list} and ${omittedCount} more` : list;
}

/** Returns the type of `value`, such as `a string` or `an array`, without revealing its content. */
export function describeType(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  const type = Array.isArray(value) ? "array" : typeof value;
  return /^[ao]/.test(type) ? `an ${type}` : `a ${type}`;
}

/** Formats a property path as JavaScript, such as `items[3].owner["first name"]`. */
export function formatPath(path: readonly PropertyKey[]): string {
  return path
    .map((key, index) => {
      if (typeof key !== "string") return `[${String(key)}]`;
      if (!/^[A-Za-z_$][\w$]*$/.test(key)) return `[${quote(key)}]`;
      return index === 0 ? key : `.${key}`;
    })
    .join("");
}

/** Returns a sentence that suggests the closest of `knownNames`, or lists them if none is close. */
export function suggestName(
  unknownName: string,
  knownNames: Iterable<string>,
  pluralNoun: string,
): string {
  const names = [...knownNames];
  let closestName: string | undefined;
  let minDistance = Math.max(2, Math.ceil(unknownName.length / 3)) + 1;
  for (const name of names) {
    if (Math.abs(name.length - unknownName.length) >= minDistance) continue;
    const distance = getEditDistance(unknownName.toLowerCase(), name.toLowerCase());
    if (distance < minDistance) [closestName, minDistance] = [name, distance];
  }
  if (closestName !== undefined) return `Did you mean ${quote(closestName)}?`;
  return names.length > 0
    ? `The ${pluralNoun} are ${quoteList(names)}.`
    : `There are no ${pluralNoun}.`;
}

/** Returns the Levenshtein distance between `a` and `b`. */
function getEditDistance(a: string, b: string): number {
  const row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    let diagonal = i - 1;
    row[0] = i;
    for (let j = 1; j <= b.length; j++) {
      const above = row[j] as number;
      const substitutionCost = diagonal + (a[i - 1] === b[j - 1] ? 0 : 1);
      row[j] = Math.min(substitutionCost, above + 1, (row[j - 1] as number) + 1);
      diagonal = above;
    }
  }
  return row[b.length] as number;
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
