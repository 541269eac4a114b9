// A node may assign to the state and return it. Only the keys that it changed are written.
import { Annotation, END, START, StateGraph } from "edgewise";

const State = Annotation.Root({
  hour: Annotation<number>,
  prices: Annotation<number[]>({
    reducer: (current, update) => [...current, ...update],
    default: () => [],
  }),
  total: Annotation<number>,
  status: Annotation<string>,
});

export const graph = new StateGraph(State)
  .addNode("price", (order) => {
    order.total = order.prices.reduce((sum, price) => sum + price, 0);
    return order;
  })
  .addNode("prepare", (order) => {
    order.status = "being prepared";
    return order;
  })
  .addNode("queue", (order) => {
    order.status = "queued until 9:00";
    return order;
  })
  .addEdge(START, "price")
  .addConditionalEdges("price", ({ hour }) => (hour >= 9 && hour < 17 ? "open" : "closed"), {
    open: "prepare",
    closed: "queue",
  })
  .addEdge("prepare", END)
  .addEdge("queue", END)
  .compile();

if (import.meta.main) {
  const { total, status } = await graph.invoke({ hour: 20, prices: [4, 8] });
  console.log(`An order of $${total} is ${status}`);
}
