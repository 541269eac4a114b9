import type { TypeCodec } from "./type-codec.ts";

type Binary = ArrayBuffer | ArrayBufferView;

/** A view is serialized as its own byte range in base64, without the rest of its buffer. */
function createBinaryCodec(
  name: string,
  prototype: object,
  fromBuffer: (buffer: ArrayBuffer) => Binary,
): TypeCodec<Binary, string> {
  return {
    name,
    prototype,
    toData: (value) => getBytes(value).toBase64(),
    fromData: (base64) => fromBuffer(Uint8Array.fromBase64(base64).buffer),
    copy: (value) => fromBuffer(getBytes(value).slice().buffer),
    equals: (a, b) => areBytesEqual(getBytes(a), getBytes(b)),
  };
}

function getBytes(value: Binary): Uint8Array {
  return ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value);
}

function areBytesEqual(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

type ViewClass = new (buffer: ArrayBuffer) => ArrayBufferView;

export function createViewCodec(View: ViewClass): TypeCodec {
  return createBinaryCodec(View.name, View.prototype, (buffer) => new View(buffer));
}

const VIEW_CLASSES: readonly ViewClass[] = [
  Uint8Array,
  Uint8ClampedArray,
  Int8Array,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
  DataView,
];

// Browsers have no Buffer.
const NodeBuffer: typeof Buffer | undefined = globalThis.Buffer;

export const BINARY_CODECS: readonly TypeCodec[] = [
  createBinaryCodec("ArrayBuffer", ArrayBuffer.prototype, (buffer) => buffer),
  ...VIEW_CLASSES.map(createViewCodec),
  ...(NodeBuffer
    ? [createBinaryCodec("Buffer", NodeBuffer.prototype, (bytes) => NodeBuffer.from(bytes))]
    : []),
];
