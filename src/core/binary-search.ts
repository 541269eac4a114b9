/**
 * Returns the index of the first item that satisfies `predicate`, or `items.length` if none does.
 * All items after that one must satisfy it too.
 */
export function findPartitionPoint<Item>(
  items: readonly Item[],
  predicate: (item: Item) => boolean,
): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (predicate(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}
