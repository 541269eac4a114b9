import { findCodecForValue } from "../../core/values/codec-registry.ts";
import { isObject, isPlainObject } from "../../core/values/plain-object.ts";

const SCALAR_SIZE = 6;

/** Estimates the encoded size of a storable value in bytes. Stops counting at `limit`. */
export function estimateSize(value: unknown, limit = Number.POSITIVE_INFINITY): number {
  if (typeof value === "string") return value.length + 3;
  if (!isObject(value)) return SCALAR_SIZE;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return value.byteLength;
  let total = 2;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && total < limit; index++) {
      total += estimateSize(value[index], limit - total);
    }
  } else if (isPlainObject(value)) {
    for (const key in value) {
      total += key.length + 3 + estimateSize(value[key], limit - total);
      if (total >= limit) break;
    }
  } else total += estimateSize(findCodecForValue(value)?.toData(value), limit);
  return total;
}
