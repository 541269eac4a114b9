/** The virtual node at which a run starts. */
export const START = "__start__";
/** The virtual node at which a branch ends. */
export const END = "__end__";
/** The parent graph: the value of `Command.PARENT`. */
export const PARENT = "__parent__";
/** The key under which an interrupted run's result lists its pending interrupts. */
export const INTERRUPT = "__interrupt__";
