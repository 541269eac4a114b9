/** Containers that bound how much content is rendered, and the measurement that they rely on. */
import { type ReactNode, type RefObject, useLayoutEffect, useState } from "react";
import type { Size } from "../../../src/diagram/layout/geometry.ts";
import { formatCount } from "./format.ts";

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="section" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

interface PagedListProps<Item> {
  readonly items: readonly Item[];
  readonly pageSize?: number;
  /** Starts with the last page, and extends backwards. */
  readonly fromEnd?: boolean;
  children(item: Item, index: number): ReactNode;
}

/** Renders one page of `items`, and a button that extends it. */
export function PagedList<Item>(props: PagedListProps<Item>): ReactNode {
  const { items, pageSize = 50, fromEnd, children: renderItem } = props;
  const [visibleCount, setVisibleCount] = useState(pageSize);
  const hiddenCount = Math.max(0, items.length - visibleCount);
  const startIndex = fromEnd ? hiddenCount : 0;
  const moreButton = hiddenCount > 0 && (
    <button type="button" className="link more" onClick={() => setVisibleCount(visibleCount * 4)}>
      {formatCount(hiddenCount)} {fromEnd ? "earlier" : "more"}…
    </button>
  );
  return (
    <>
      {fromEnd && moreButton}
      {items
        .slice(startIndex, startIndex + visibleCount)
        .map((item, offset) => renderItem(item, startIndex + offset))}
      {!fromEnd && moreButton}
    </>
  );
}

/** Truncates `text` to `maxLength` if it is over 1.5 times as long, with a button to expand it. */
export function TruncatedText(props: { text: string; maxLength?: number }): ReactNode {
  const { text, maxLength = 400 } = props;
  const [isExpanded, setIsExpanded] = useState(false);
  if (isExpanded || text.length <= maxLength * 1.5) return text;
  return (
    <>
      {text.slice(0, maxLength)}…{" "}
      <button type="button" className="link" onClick={() => setIsExpanded(true)}>
        all {formatCount(text.length)} characters
      </button>
    </>
  );
}

/** Tracks an element's border box, which does not change when scroll bars appear. */
export function useElementSize(ref: RefObject<HTMLElement | null>): Size {
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current as HTMLElement;
    const updateSize = (): void =>
      setSize({ width: element.offsetWidth, height: element.offsetHeight });
    const observer = new ResizeObserver(updateSize);
    observer.observe(element, { box: "border-box" });
    updateSize();
    return () => observer.disconnect();
  }, [ref]);
  return size;
}
