/** `edgewise/extension`: the interfaces for hooking into runs, storing threads and adding value types. */

// Observers and interceptors

export type { TaskOutput } from "../core/step/execution-state.ts";
export { cloneMutable, toReadonlyView } from "../core/values/immutable.ts";
export type { Checkpoint } from "../runtime/checkpoint.ts";
export {
  type HookFactory,
  type Interceptor,
  type InvocationView,
  interceptRuns,
  type Observer,
  observeRuns,
  type RunView,
  type TaskOutcome,
  type TaskView,
} from "../runtime/hooks.ts";

// Backends

export { MemoryBackend } from "../persistence/backends/memory/memory-backend.ts";
export type {
  Lease,
  LogAddress,
  MaybePromise,
  Row,
  RowFormat,
  ThreadBackend,
  ThreadPage,
} from "../persistence/log/backend.ts";

// Codecs

export { registerTypeCodec } from "../core/values/codec-registry.ts";
export type { TypeCodec } from "../core/values/type-codec.ts";
export { decodeValue, encodeValue } from "../persistence/codec/tagged-json.ts";
