import { quote } from "../../core/errors/format.ts";
import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { rejectUnknownOptions } from "../../core/options.ts";
import { findCodecByName, registerTypeCodec } from "../../core/values/codec-registry.ts";
import { createErrorCodec } from "../../core/values/error-codecs.ts";
import type { TypeCodec } from "../../core/values/type-codec.ts";

/** How instances of a class are serialized. Provide both `toData` and `fromData`, or neither. */
export interface ClassOptions<Instance, Data> {
  /** The class's name in stored data, which must never change. Defaults to `type.name`. */
  readonly name?: string;
  /** Converts an instance to any storable value. */
  toData?(instance: Instance): Data;
  fromData?(data: Data): Instance;
}

interface Class<Instance> {
  readonly name: string;
  readonly prototype: Instance;
}

/**
 * Makes instances of a class storable. By default their own enumerable properties are saved, and
 * loading does not call the constructor. Each subclass must be registered separately. A class
 * replaces another of the same name only if `options.name` is set or their source text is identical,
 * as when a module is reloaded.
 */
export function registerClass<Instance extends object, Data = unknown>(
  type: Class<Instance>,
  options: ClassOptions<Instance, Data> = {},
): void {
  if (!isClass(type))
    throw createInvalidClassError("The first argument of registerClass() must be a class.");
  rejectUnknownOptions("registerClass()", options, ["name", "toData", "fromData"]);
  const { name = type.name, toData, fromData } = options;
  const { prototype } = type;
  if (!name) {
    throw createInvalidClassError(
      "An anonymous class needs a name: registerClass(type, { name }).",
    );
  }
  if (options.name === undefined) assertNameAvailable(type);
  if (toData && fromData) registerTypeCodec({ name, prototype, toData, fromData });
  else if (toData || fromData || hasPrivateState(prototype)) {
    throw createInvalidClassError(
      `Class ${quote(name)} needs both toData and fromData. They can be omitted only for a class ` +
        "that has no private fields and extends no built-in class other than Error.",
    );
  } else if (prototype instanceof Error) registerTypeCodec(createErrorCodec(name, prototype));
  else registerTypeCodec(createPropertyCodec(name, prototype));
}

/** If two classes shared a name, instances of both would be loaded as the later class. */
function assertNameAvailable(type: Class<object>): void {
  const registeredClass = findCodecByName(type.name)?.prototype?.constructor;
  if (registeredClass === undefined || String(registeredClass) === String(type)) return;
  throw createInvalidClassError(
    `Another class is already registered as ${quote(type.name)}. Call registerClass(type, { name }) ` +
      "with a unique name, or with the same name to replace the other class.",
  );
}

function isClass(value: unknown): boolean {
  return typeof value === "function" && value.prototype !== undefined;
}

function createPropertyCodec(name: string, prototype: object): TypeCodec<object, object> {
  return {
    name,
    prototype,
    toData: (instance) => ({ ...instance }),
    fromData: (data) => Object.setPrototypeOf({ ...data }, prototype),
  };
}

/** Detects private fields and built-in base classes from source text: reflection cannot see them. */
function hasPrivateState(prototype: object | null): boolean {
  if (prototype === null || prototype === Object.prototype) return false;
  const source = String(prototype.constructor);
  if (/\.#[\p{L}_$]/u.test(source)) return true;
  const isBuiltIn = /\{\s*\[native code\]/.test(source);
  if (!isBuiltIn) return hasPrivateState(Object.getPrototypeOf(prototype));
  return prototype !== Error.prototype && !(prototype instanceof Error);
}

function createInvalidClassError(message: string): GraphValueError {
  return new GraphValueError("INVALID_CLASS", message);
}
