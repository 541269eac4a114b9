import { describeType, quote } from "../../core/errors/format.ts";
import { createMutationError, InvalidUpdateError } from "../../core/errors/graph-errors.ts";
import { type Command, isCommand } from "../../core/plan/command.ts";
import type { PlanNode, Route } from "../../core/plan/plan.ts";
import { INTERRUPT, PARENT } from "../../core/plan/reserved-names.ts";
import { resolveTargetRoute } from "../../core/plan/resolve-route.ts";
import { isSend, type SendData } from "../../core/plan/send.ts";
import type { Field, StateValues } from "../../core/schema/field.ts";
import type { StandardSchema } from "../../core/schema/standard-schema.ts";
import type { Task, TaskOutput, Write } from "../../core/step/execution-state.ts";
import { EMPTY_LIST } from "../../core/step/initial-state.ts";
import {
  isCopiedOnRead,
  rejectDroppedProperties,
  toImmutable,
} from "../../core/values/immutable.ts";
import { isObject, isPlainObject, type PlainObject } from "../../core/values/plain-object.ts";
import type { Run } from "../run.ts";
import { omitUntrackedKeys } from "../thread/untracked-keys.ts";
import {
  createImmutableWrite,
  createUnknownKeyError,
  createWrite,
  describeUpdate,
} from "./create-write.ts";
import { toParentCommandData, writesToParent } from "./parent-command.ts";
import { checkParentSpread, checkSpreadValue, isSpread } from "./spread-check.ts";
import type { StateView } from "./state-view.ts";
import { isValidatedEntry, type SubgraphWrites } from "./subgraph-writes.ts";

/** Accumulates the return values of a node and its routers into the task's output. */
export class NodeResult implements TaskOutput {
  readonly status = "completed";
  /** While `isValidating`, some elements are promises. */
  writes: Write[] = [];
  routes: readonly Route[];
  sends: readonly Task[] = EMPTY_LIST;
  /** The Commands addressed to the parent graph, as immutable data. */
  parentCommands: readonly unknown[] = EMPTY_LIST;
  handled: { readonly error: unknown } | undefined;
  isCached = false;
  /** The state with only `writes` applied, if it has been computed. */
  mergedValues: StateValues | undefined;
  isValidating = false;
  /** The node's view of the state. A Send's task has none. */
  view: StateView | undefined;
  /** The writes of the graphs that the node invoked. */
  subgraphs: readonly SubgraphWrites[] = EMPTY_LIST;
  readonly #run: Run;
  readonly #node: PlanNode;

  constructor(run: Run, node: PlanNode, routes: readonly Route[] = node.edges) {
    this.#run = run;
    this.#node = node;
    this.routes = routes;
  }

  /** Creates a result that starts as a copy of `output`. */
  static fromOutput(run: Run, node: PlanNode, output: TaskOutput): NodeResult {
    const result = new NodeResult(run, node, output.routes);
    result.writes = [...output.writes];
    result.sends = output.sends.length > 0 ? [...output.sends] : EMPTY_LIST;
    return result;
  }

  /** False after an error handler or a Command to the parent. Neither is cached or routed. */
  get isOrdinary(): boolean {
    return this.handled === undefined && this.parentCommands.length === 0;
  }

  /** Adds an update, a Command, a Send, or an array of them. */
  addReturnValue(value: unknown): void {
    if (value === undefined || value === null) return;
    if (isCommand(value)) this.#addCommand(value);
    else if (isSend(value)) this.addSend(value);
    else if (Array.isArray(value)) this.#addItems(value);
    else this.#addUpdate(value);
  }

  /** Waits for the writes whose schemas validate asynchronously. */
  async awaitValidation(): Promise<void> {
    this.writes = await Promise.all(this.writes);
    this.isValidating = false;
  }

  /**
   * Handles the node's in-place changes to its copies of state values. A strict graph rejects a
   * change to a key that the node did not return. A non-strict graph turns changes into writes.
   */
  collectMutations(): void {
    const run = this.#run;
    const { name } = this.#node;
    for (const [key, copy] of this.view?.getMutations() ?? EMPTY_LIST) {
      const field = run.plan.fields.get(key) as Field;
      const writes = this.writes.filter((write) => write.key === key);
      const isWritten = writes.length > 0;
      if (run.plan.strict) {
        if (writesToParent(this.parentCommands, key)) continue;
        const original = this.view?.values[key];
        // Sloppy-mode code has a copy of plain data, which a reducer would add to the original.
        const isDuplicated = field.reducer && !isCopiedOnRead(original);
        const isReturned =
          isWritten &&
          (field.reducer?.isMutationWritten?.(original, copy, writes) ?? !isDuplicated);
        if (!isReturned) throw createMutationError(`Node ${quote(name)}`, { node: name, key });
      } else if (!isWritten || field.reducer) {
        this.writes.unshift(createImmutableWrite(run, name, field, copy, "edit"));
      }
    }
  }

  addRoute(route: Route): void {
    if (this.routes.includes(route)) return;
    this.routes = this.routes.length === 0 ? [route] : [...this.routes, route];
  }

  addSend(
    { node, args: rawArgs, timeout }: SendData,
    origin: "send" | "routerSend" = "send",
  ): void {
    const { plan, journal } = this.#run;
    this.addRoute(resolveTargetRoute(plan, this.#node, origin, node));
    const args = toImmutable(rawArgs);
    if (plan.strict) rejectDroppedProperties(args);
    journal?.validateValue(omitUntrackedKeys(plan, args), "args", this.#node.name);
    const send = timeout === undefined ? { args } : { args, timeout: toImmutable(timeout) };
    if (this.sends === EMPTY_LIST) this.sends = [];
    (this.sends as Task[]).push({ node, send });
  }

  addWrite(field: Field, value: unknown, schema?: StandardSchema | null): void {
    const write = createWrite(this.#run, this.#node.name, field, value, schema);
    if (write instanceof Promise) {
      this.isValidating = true;
      // If a later key throws synchronously, nothing awaits this promise.
      write.catch(() => {});
    }
    // `push` makes V8 reserve 17 elements, which a wide fan-out would retain for each task.
    if (this.writes.length === 0) this.writes = [write as Write];
    else this.writes.push(write as Write);
  }

  #addItems(items: readonly unknown[]): void {
    for (const item of items) {
      if (Array.isArray(item)) throw this.#createInvalidUpdateError("an array of arrays");
      this.addReturnValue(item);
    }
  }

  #addCommand(command: Pick<Command, "update" | "goto" | "graph">): void {
    const { update, goto, graph } = command;
    if (graph === PARENT) {
      checkParentSpread(this.#run.plan, this.#node.name, update, this.view);
      const commandData = toParentCommandData(this.#run, this.#node.name, command, this.view);
      this.parentCommands = [...this.parentCommands, commandData];
      return;
    }
    if (Array.isArray(update))
      for (const [key, value] of update) this.#addEntry(key, value, update);
    else if (update !== undefined && update !== null) this.#addUpdate(update);

    if (goto === undefined || goto === null) return;
    for (const target of Array.isArray(goto) ? goto : [goto]) {
      if (isObject(target) && "node" in target) this.addSend(target as SendData);
      else this.addRoute(resolveTargetRoute(this.#run.plan, this.#node, "goto", target));
    }
  }

  #addUpdate(update: unknown): void {
    if (!isPlainObject(update) && Object.prototype.toString.call(update) !== "[object Object]") {
      const actual = isObject(update) ? `a ${update.constructor.name}` : describeType(update);
      throw this.#createInvalidUpdateError(actual);
    }
    const entries = update as PlainObject;
    const { view } = this;
    // If a strict node returns its input object, only the keys that it reassigned are writes.
    const isInputObject = entries === view?.state && this.#run.plan.strict;
    for (const key of Object.keys(entries)) {
      const value = entries[key];
      const isUnchanged =
        isInputObject && Object.hasOwn(view.values, key) && Object.is(value, view.values[key]);
      if (!isUnchanged) this.#addEntry(key, value, entries);
    }
  }

  #addEntry(key: string, value: unknown, update: object): void {
    const { plan } = this.#run;
    const field = plan.fields.get(key);
    if (field === undefined) {
      const isSubgraphKey = this.subgraphs.some((subgraph) => subgraph.hasField(key));
      if (!plan.strict || isSubgraphKey || key === INTERRUPT) return;
      throw createUnknownKeyError(this.#run, this.#node.name, key);
    }
    if (plan.strict && this.view?.isUnchanged(key, value)) return;
    let isValidated = isValidatedEntry(update, key);
    for (const subgraph of this.subgraphs) {
      if (!subgraph.isResultValue(key, value, update)) continue;
      isValidated ||= subgraph.isValidated(key);
      const subgraphValues = subgraph.resolveResultWrites(key, value, update);
      if (subgraphValues === undefined) continue;
      for (const subgraphValue of subgraphValues) {
        this.addWrite(field, subgraphValue, isValidated ? null : undefined);
      }
      return;
    }
    if (isSpread(update) && !isObject(value)) {
      const { values } = this.view ?? this.#run.state;
      const isFromState =
        this.view !== undefined && Object.hasOwn(values, key) && Object.is(value, values[key]);
      const isFromSubgraph = this.subgraphs.some(
        (subgraph) => subgraph.inheritedKeys.has(key) && subgraph.isResultValue(key, value, update),
      );
      if (isFromState || isFromSubgraph)
        checkSpreadValue(plan, this.#node.name, values, key, value);
      isValidated ||= isFromState;
    }
    this.addWrite(field, value, isValidated ? null : undefined);
  }

  #createInvalidUpdateError(actual: string): InvalidUpdateError {
    const { name } = this.#node;
    return new InvalidUpdateError(
      "INVALID_UPDATE",
      `${describeUpdate(name)} is ${actual}. Expected an object with the keys to change, or a Command.`,
      { node: name },
    );
  }
}
