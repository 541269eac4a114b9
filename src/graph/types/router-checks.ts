/** Type-level validation of a router's return type and path map. */
import type { END } from "../../core/plan/reserved-names.ts";
import type { Send } from "../../core/plan/send.ts";
import type { Destination, ReturnedValues } from "./node-checks.ts";
import type { MaybePromise } from "./node-functions.ts";
import type { NodeTypoError } from "./type-metadata.ts";
import type { StringLiterals } from "./typos.ts";

/** Any string. As a contextual type, it prevents a string literal from widening. */
export type AnyName = typeof END | (string & Record<never, never>);

/** A map from a router's labels to node names, or an array of the node names that it may return. */
export type PathMap = Readonly<Record<string, string>> | readonly string[];

type RouterResult = AnyName | boolean | Send;

/** `Result` is inferred. The `NoInfer` member prevents its labels from widening to `string`. */
export type RouterAction<State, Config, Result> =
  | ((
      state: State,
      config: Config,
    ) => Result | NoInfer<MaybePromise<RouterResult | readonly RouterResult[]>>)
  | { invoke(state: never, config: never): Result };

type Label<Output> = Output extends boolean | number ? `${Output}` : StringLiterals<Output>;

type PathMapLabels<Paths> = Paths extends readonly (infer Name)[]
  ? Name
  : `${keyof Paths & (string | number)}`;

type RouterReturnError<Source extends string, Output> = Output extends
  | string
  | boolean
  | number
  | { node: string }
  ? never
  : Output extends object
    ? `The router of '${Source}' returns an object. A router returns a label, a node's name or a Send.`
    : `The router of '${Source}' may return nothing. Return END to end the branch.`;

/** The union of error messages for a router's return type. */
export type RouterErrors<Source extends string, Result, Paths, Nodes> =
  | NodeTypoError<RouterNames<Source, Result, Paths>, Nodes>
  | RouterReturnError<Source, ReturnedValues<Result>>
  | (Paths extends PathMap
      ? `The router of '${Source}' returns '${Exclude<Label<ReturnedValues<Result>>, PathMapLabels<Paths> | typeof END>}', which its path map lacks.`
      : never);

type PathTargets<Paths> = Paths extends readonly (infer Name)[] ? Name : Paths[keyof Paths];

/** Every node that a conditional edge names. With no path map, each label is a node's name. */
export type RouterNames<Source, Result, Paths> =
  | Source
  | (Paths extends PathMap
      ? PathTargets<Paths> | Destination<Extract<ReturnedValues<Result>, object>>
      : Label<Destination<ReturnedValues<Result>>>);
