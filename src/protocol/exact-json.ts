/** JSON text that is malformed, or that contains a number which a double cannot represent. */
export class JsonParseError extends SyntaxError {
  override name = "JsonParseError";
  readonly kind: "syntax" | "inexactNumber";

  constructor(kind: JsonParseError["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** A number with at most 15 digits and a two-digit exponent always survives `JSON.parse`. */
const POSSIBLY_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;
/** Other languages print a double with up to this many significant digits. */
const MAX_DOUBLE_DIGITS = 17;

/**
 * Like `JSON.parse`, but throws a `JsonParseError` that names the line and column of a syntax
 * error, or the path of a number that would be rounded, such as a 64-bit id.
 */
export function parseExactJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new JsonParseError("syntax", describeSyntaxError(text, (error as Error).message));
  }
  const path = POSSIBLY_INEXACT.test(text) ? findInexactNumber(text) : undefined;
  if (path === undefined) return value;
  throw new JsonParseError(
    "inexactNumber",
    `The number at $${path} cannot be represented exactly in JavaScript. Write it as a string.`,
  );
}

/** Returns the path of the first inexact number in `text`, such as `.orders[0].id`. */
function findInexactNumber(text: string): string | undefined {
  const segments: string[] = [];
  let ancestor: unknown;
  // The reviver visits children before their parent, so the path is built from leaf to root.
  JSON.parse(text, function (this: unknown, key, value, context?: { source?: string }) {
    const isOnPath = ancestor
      ? value === ancestor
      : typeof value === "number" && !isExact(context?.source ?? "", value);
    if (isOnPath) {
      segments.unshift(formatPathSegment(this, key));
      ancestor = this;
    }
    return value;
  });
  // The first segment belongs to the wrapper object that JSON.parse puts around the root.
  return ancestor ? segments.slice(1).join("") : undefined;
}

function formatPathSegment(parent: unknown, key: string): string {
  if (Array.isArray(parent)) return `[${key}]`;
  return /^[a-z_$][\w$]*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

function isExact(literal: string, value: number): boolean {
  if (!Number.isFinite(value)) return false;
  const digits = getSignificantDigits(literal);
  if (digits === getSignificantDigits(String(value))) return true;
  return !Number.isInteger(value) && digits.length <= MAX_DOUBLE_DIGITS;
}

function getSignificantDigits(literal: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(literal.replace(/e.*|\./gi, ""))?.[0] ?? "";
}

/** Rewrites V8's `message` to end in a line and column, without its excerpt of `text`. */
function describeSyntaxError(text: string, message: string): string {
  const [, positionedReason, position] =
    /^([^"]*?)(?: in JSON)? at position (\d+) \(line/.exec(message) ?? [];
  const offset = position ? Number(position) : findUnexpectedToken(text);
  const [token] = text.slice(offset, offset + 2);
  const reason =
    positionedReason ?? (token ? `Unexpected token ${JSON.stringify(token)}` : "Unexpected end");
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `${reason} at line ${lines.length}, column ${(lines.at(-1) as string).length + 1}.`;
}

/**
 * V8 reports no position for an unexpected token, so this bisects for the shortest prefix of `text`
 * that contains one. Returns the token's offset, or `text.length` if the text is only truncated.
 */
function findUnexpectedToken(text: string): number {
  let [low, high] = [0, text.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (hasUnexpectedToken(text.slice(0, middle + 1))) high = middle;
    else low = middle + 1;
  }
  return low;
}

function hasUnexpectedToken(text: string): boolean {
  try {
    JSON.parse(text);
    return false;
  } catch (error) {
    return (error as Error).message.endsWith("is not valid JSON");
  }
}
