import * as fc from "fast-check";

export const SEEDED_RUNS = { seed: 20270102, numRuns: 400 };

const string = fc.oneof(
  fc.constantFrom("$", "__proto__", "constructor", "0", "7", "a", "b", "NaN", "1n", '"$":'),
  fc.string({ unit: fc.constantFrom("a", "\0", "\ud800", "\udc00", '"', "\\", "é", "😀") }),
  fc.constantFrom("x", "y").map((letter) => letter.repeat(70)),
);

const scalar = fc.oneof(
  string,
  fc.double(),
  fc.bigInt(),
  fc.constantFrom(null, undefined, true, false, 0, -0, 1),
  fc.date({ noInvalidDate: true }),
  fc.uint8Array({ maxLength: 9 }),
  fc.float64Array({ maxLength: 3, noNaN: true }),
  fc.constantFrom(/a/gy, new URL("https://example.com/é")),
  string.map((message) => new TypeError(message)),
);

/** Generates any storable value. */
export const storableValue = fc.letrec((tie) => {
  const shortArray = (item) => fc.array(item, { maxLength: 5 });
  const entries = shortArray(fc.tuple(string, tie("value")));
  return {
    value: fc.oneof(
      { maxDepth: 4 },
      scalar,
      shortArray(tie("value")),
      entries.map(Object.fromEntries),
      entries.map((items) => Object.setPrototypeOf(Object.fromEntries(items), null)),
      shortArray(fc.tuple(tie("value"), tie("value"))).map((items) => new Map(items)),
      shortArray(tie("value")).map((items) => new Set(items)),
    ),
  };
}).value;

/** Returns a copy of `value` with one small edit. Each of the choices selects the edit at one depth. */
export function editValue(value, [choice, ...nextChoices]: number[], newValue) {
  if (choice === undefined) return newValue;
  if (typeof value === "string") return `${value}more`;
  if (value instanceof Set)
    return new Set(
      editArray(
        [...value],
        choice,
        nextChoices,
        () => newValue,
        (item) => editValue(item, nextChoices, newValue),
      ),
    );
  if (Array.isArray(value))
    return editArray(
      value,
      choice,
      nextChoices,
      () => newValue,
      (item) => editValue(item, nextChoices, newValue),
    );
  const isPlain = value && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  if (!isPlain && !(value instanceof Map)) return newValue;
  const entries = editArray(
    isPlain ? Object.entries(value) : [...value],
    choice,
    nextChoices,
    () => [choice % 2 ? `${choice % 9}` : `key ${choice}`, newValue],
    ([key, entry]) => [key, editValue(entry, nextChoices, newValue)],
  );
  return isPlain
    ? Object.setPrototypeOf(Object.fromEntries(entries), Object.getPrototypeOf(value))
    : new Map(entries);
}

function editArray(items, choice, [indexChoice = 0], createItem, editItem) {
  const index = indexChoice % (items.length || 1);
  const edits = [
    () => [...items, createItem()],
    () => [...items.slice(1), createItem()],
    () => items.toSpliced(index, 1),
    () => items.toSpliced(index, 0, createItem()),
    () => items.toReversed(),
  ];
  return (
    edits[choice % 9]?.() ??
    items.map((item, itemIndex) => (itemIndex === index ? editItem(item) : item))
  );
}
