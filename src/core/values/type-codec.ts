/**
 * Copies, compares and serializes the instances of a class, so that they can be state values. An
 * instance with no codec is passed by reference and cannot be saved.
 */
export interface TypeCodec<Value extends object = object, Data = unknown> {
  /** The tag in stored data. It must never change. */
  readonly name: string;
  /** The codec applies to instances with exactly this prototype. */
  readonly prototype?: object;
  /** Matches a class hierarchy. It is called for instances that match no codec's `prototype`. */
  matches?(value: object): boolean;
  /** Returns the instance's content, which may contain instances that have other codecs. */
  toData(value: Value): Data;
  /** Creates an instance. It must share no mutable state with the original, except through `data`. */
  fromData(data: Data): Value;
  /** A faster equivalent of `fromData(copyChild(toData(value)))`. */
  copy?(value: Value, copyChild: <Child>(child: Child) => Child): Value;
  /** A faster equivalent of `isEqual(toData(a), toData(b))`. */
  equals?(a: Value, b: Value, isEqual: (a: unknown, b: unknown) => boolean): boolean;
  /** Libraries mutate instances as a side effect, so mutating a copy is not a `StateMutationError`. */
  readonly allowsMutation?: boolean;
  /** `toData` ignores own properties, so an instance that has any cannot be copied exactly. */
  readonly dropsProperties?: boolean;
  /** A reader may edit the children of its copy too, and return it. Otherwise they are frozen. */
  readonly hasMutableChildren?: boolean;
  /** No method mutates an instance, so all readers share one frozen copy. */
  readonly isImmutable?: boolean;
}
