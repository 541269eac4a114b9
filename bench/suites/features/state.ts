// Benchmarks of the ways to declare, read and write state.
import { concat, createOrder, createOrders, timeLoopStep, type Work } from "./loop-graph.ts";

export function timeWideState(keys: number): Work {
  const names = Array.from({ length: keys }, (_, index) => `key${index}`);
  return timeLoopStep(
    50,
    ({ Annotation }) => ({ fields: Object.fromEntries(names.map((name) => [name, Annotation()])) }),
    Object.fromEntries(names.map((name) => [name, name])),
  );
}

export const timeValidatedWrite =
  (records: number): Work =>
  async (library) => {
    const { z } = await import("zod");
    const line = z.object({ sku: z.string(), quantity: z.number().int() });
    const item = z.object({
      id: z.number(),
      customer: z.string(),
      lines: z.array(line),
      paid: z.boolean(),
    });
    const schema = new library.StateSchema({ count: z.number(), orders: z.array(item) });
    const updates = [createOrders(records), createOrders(records + 1).slice(1)];
    const work = ({ count }: { count: number }) => ({ orders: updates[count % 2] });
    return timeLoopStep(20, () => ({ schema, work }))(library);
  };

export const timeAppend = (steps: number, strict = true): Work =>
  timeLoopStep(steps, ({ Annotation }) => ({
    fields: { orders: Annotation({ reducer: concat, default: () => [] }) },
    work: ({ count }: { count: number }) => ({ orders: [createOrder(count)] }),
    compile: { strict },
  }));

/** Times a step that reads one element of a list of `records` orders. */
export const timeListRead = (records: number, strict: boolean): Work =>
  timeLoopStep(
    50,
    ({ Annotation }) => ({
      fields: { orders: Annotation(), last: Annotation() },
      work: (state: { orders: { id: number }[] }) => ({ last: state.orders.at(-1)?.id }),
      compile: { strict },
    }),
    { orders: createOrders(records) },
  );

export const timeMapRead = (entries: number): Work =>
  timeLoopStep(
    50,
    ({ Annotation }) => ({
      fields: { prices: Annotation(), last: Annotation() },
      work: (state: { prices: Map<number, number> }) => ({ last: state.prices.get(1) }),
    }),
    { prices: new Map(Array.from({ length: entries }, (_, key) => [key, key * 2])) },
  );
