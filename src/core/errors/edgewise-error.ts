export interface ErrorDetails {
  /** The node that caused the error. */
  readonly node?: string | undefined;
  /** The state key that caused the error. */
  readonly key?: string | undefined;
  readonly cause?: unknown;
}

/**
 * The base of every error that Edgewise raises. The message names the cause and the fix. It never
 * contains a state value, which may be private.
 */
export class EdgewiseError extends Error {
  override name = "EdgewiseError";
  /** Stable across releases; docs/errors.md lists the codes. */
  readonly code: string;
  declare readonly node?: string;
  declare readonly key?: string;

  constructor(code: string, message: string, { node, key, cause }: ErrorDetails = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    if (node !== undefined) this.node = node;
    if (key !== undefined) this.key = key;
  }
}
