/** Computes each box's longest-path distance from a source box, ignoring back edges. */
export function computeDepths(
  boxes: readonly { readonly id: string }[],
  links: readonly { readonly source: string; readonly target: string }[],
): (id: string) => number {
  const targets = new Map(boxes.map(({ id }): [string, string[]] => [id, []]));
  for (const { source, target } of links) targets.get(source)?.push(target);
  const visitedIds = new Set<string>();
  const postorder: string[] = [];
  const visit = (id: string) => {
    if (visitedIds.has(id)) return;
    visitedIds.add(id);
    targets.get(id)?.forEach(visit);
    postorder.push(id);
  };
  for (const { id } of boxes) visit(id);

  const depths = new Map<string, number>();
  const getDepth = (id: string) => depths.get(id) ?? 0;
  for (const id of postorder.reverse()) {
    visitedIds.delete(id);
    for (const target of targets.get(id) ?? []) {
      if (visitedIds.has(target)) depths.set(target, Math.max(getDepth(target), getDepth(id) + 1));
    }
  }
  return getDepth;
}
