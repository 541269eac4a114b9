type IsSameType<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `expectType(x).is<T>()` compiles only if x has exactly the type T, which rules out `any`. */
export declare function expectType<Actual>(value: Actual): {
  is<Expected>(
    ...mismatch: IsSameType<Actual, Expected> extends true ? [] : [actual: Actual]
  ): void;
};
