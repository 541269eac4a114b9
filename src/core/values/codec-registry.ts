import { quote } from "../errors/format.ts";
import { GraphValueError } from "../errors/graph-errors.ts";
import { REPLACEABLE_CODECS, RESERVED_CODECS } from "./built-in-codecs.ts";
import type { TypeCodec } from "./type-codec.ts";

const codecsByName = new Map<string, TypeCodec>();
const codecsByPrototype = new Map<object, TypeCodec>();
const predicateCodecs: TypeCodec[] = [];

/** Makes the instances that `codec` matches state values, which are copied and serialized. */
export function registerTypeCodec<Value extends object, Data>(codec: TypeCodec<Value, Data>): void {
  if (RESERVED_CODECS.some(({ name }) => name === codec.name)) {
    throw new GraphValueError(
      "RESERVED_CLASS_NAME",
      `The name ${quote(codec.name)} belongs to a built-in type. Register the class under another name.`,
    );
  }
  addCodec(codec);
}

function addCodec(codec: TypeCodec): void {
  codecsByName.set(codec.name, codec);
  if (codec.prototype) codecsByPrototype.set(codec.prototype, codec);
  if (codec.matches) predicateCodecs.push(codec);
}

export function findCodecForValue(value: object): TypeCodec | undefined {
  return (
    codecsByPrototype.get(Object.getPrototypeOf(value)) ??
    predicateCodecs.find((codec) => codec.matches?.(value))
  );
}

export function findCodecByName(name: string): TypeCodec | undefined {
  return codecsByName.get(name);
}

for (const codec of [...RESERVED_CODECS, ...REPLACEABLE_CODECS]) addCodec(codec);
