/** Seconds or bytes per unit of work. */
export interface Measurement {
  readonly value: number;
  readonly kind: "time" | "bytes";
}

/** Takes one measurement, in its own process. It must load the library with `await import`. */
export type Side<Shared = undefined> = (shared: Shared) => Promise<Measurement>;

export type Target =
  /** The other side's measurement is at least this multiple of Edgewise's. */
  | { readonly timesLess: number }
  /** Edgewise's measurement is at most this multiple of the other side's. */
  | { readonly atMostTimes: number }
  /** Edgewise's measurement is below this number of seconds or bytes. */
  | { readonly under: number };

export interface Row<Shared = undefined> {
  readonly name: string;
  readonly edgewise: Side<Shared>;
  /** The same work on LangGraph. */
  readonly peer?: Side<Shared>;
  /** An alternative to `peer`: another point of comparison, such as a lower bound on the cost. */
  readonly baseline?: { readonly name: string; readonly side: Side<Shared> };
  readonly target?: Target;
}

/** The default export of each file directly in bench/suites/. */
export interface Suite<Shared = undefined> {
  readonly title: string;
  /** Runs once, in the parent process. `shared` is passed to each side as JSON. */
  setup?(): Promise<{ shared: Shared; close?(): unknown }>;
  readonly rows: readonly Row<Shared>[];
}

/** Edgewise or LangGraph. A benchmark for both uses only the API that they share. */
export type Library = typeof import("edgewise");

export const libraries = {
  edgewise: (): Promise<Library> => import("edgewise"),
  peer: async () => (await import("@langchain/langgraph")) as unknown as Library,
};

/** Creates both sides of a row from a function that works with either library. */
export function createSides<Shared = undefined>(
  work: (library: Library, side: "edgewise" | "peer", shared: Shared) => Promise<Measurement>,
): { edgewise: Side<Shared>; peer: Side<Shared> } {
  return {
    edgewise: async (shared) => work(await libraries.edgewise(), "edgewise", shared),
    peer: async (shared) => work(await libraries.peer(), "peer", shared),
  };
}
