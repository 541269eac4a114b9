type Digit = "0" | "1" | "2" | "3" | "4" | "5" | "6" | "7" | "8" | "9";

/** `Word` with one character deleted. Digits are exempt: "step1" is not a typo of "step12". */
type Deletions<Word, Prefix extends string = ""> = Word extends `${infer First}${infer Rest}`
  ? (First extends Digit ? never : `${Prefix}${Rest}`) | Deletions<Rest, `${Prefix}${First}`>
  : never;

/** `Word` with two adjacent characters transposed. */
type Transpositions<
  Word,
  Prefix extends string = "",
> = Word extends `${infer A}${infer B}${infer Rest}`
  ?
      | (A | B extends Digit ? never : `${Prefix}${B}${A}${Rest}`)
      | Transpositions<`${B}${Rest}`, `${Prefix}${A}`>
  : never;

type DropEightCharacters<Word> =
  Word extends `${infer _1}${infer _2}${infer _3}${infer _4}${infer _5}${infer _6}${infer _7}${infer _8}${infer Rest}`
    ? Rest
    : "";

/**
 * `Word` in lower case, if it has 4 to 32 characters. Shorter names often differ by one character
 * intentionally, and longer ones would exceed the compiler's recursion limit.
 */
type ComparableWord<Word extends string> =
  Word extends `${infer _1}${infer _2}${infer _3}${infer _4}${string}`
    ? DropEightCharacters<
        DropEightCharacters<DropEightCharacters<DropEightCharacters<Word>>>
      > extends ""
      ? Lowercase<Word>
      : never
    : never;

type Typos<Word> = Word | Deletions<Word> | Transpositions<Word>;

/** The members of `Known` that are one deletion, insertion or transposition from `Name`. */
export type SimilarNames<Name extends string, Known> = Known extends string
  ? Lowercase<Known> extends Typos<ComparableWord<Name>>
    ? Known
    : Lowercase<Name> extends Deletions<ComparableWord<Known>>
      ? Known
      : never
  : never;

/** The string literal members of `Name`. `string` and template patterns cannot be checked. */
export type StringLiterals<Name> = Name extends string
  ? Record<never, never> extends Record<Name, true>
    ? never
    : Name
  : never;
