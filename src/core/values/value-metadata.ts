/**
 * The metadata that `toImmutable` attaches to each object that it creates. It is a private field, so
 * user code cannot see it. With a WeakMap, writing a value of 10,000 records takes 3 times as long.
 */

/** The value contains a mutable instance, which is copied for each reader. */
export const COPY_ON_READ = 1;
/** The value contains an instance whose copy must not be mutated unless it is also returned. */
export const MUTATION_CHECKED = 2;
/** The value contains a function, a symbol or an instance with no codec. */
export const UNSERIALIZABLE = 4;
/** The value is the user's own object, which is passed by reference. */
export const BY_REFERENCE = 8;
/** The original had an array or built-in instance with extra properties, which the copy lacks. */
export const DROPPED_PROPERTIES = 16;

/**
 * Marks a state object, so that a spread of it can be recognized. It must be enumerable to survive
 * the spread, and `toImmutable` removes it.
 */
export const SPREAD_MARKER = Symbol("edgewise.state");

const HEIGHT_UNIT = 2 ** 5;
const OBJECT_COUNT_UNIT = 2 ** 14;

/** Returns `object` as `this`, so that a subclass installs its private fields on `object`. */
class PrivateFieldHost {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: the return override is the mechanism.
    return object;
  }
}

export class ValueMetadata extends PrivateFieldHost {
  /** The flags in bits 0 to 4, the height in bits 5 to 13, and the object count above those. */
  readonly #packed: number;

  /**
   * Attaches metadata to `object`. `height` is its number of nesting levels. `objectCount` includes
   * `object` itself, and counts a shared descendant once for each reference.
   */
  constructor(object: object, flags: number, height: number, objectCount: number) {
    super(object);
    this.#packed = flags + height * HEIGHT_UNIT + objectCount * OBJECT_COUNT_UNIT;
  }

  /** Returns the packed metadata, on which flags can be tested directly, or 0 if there is none. */
  static read(object: object): number {
    return #packed in object ? object.#packed : 0;
  }
}

export function getHeight(metadata: number): number {
  return (metadata & (OBJECT_COUNT_UNIT - 1)) >> 5;
}

export function getObjectCount(metadata: number): number {
  return Math.floor(metadata / OBJECT_COUNT_UNIT);
}
