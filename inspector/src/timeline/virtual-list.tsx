import { type KeyboardEvent, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { clamp } from "../../../src/diagram/layout/geometry.ts";
import { useElementSize } from "../ui/layout.tsx";

interface VirtualListProps<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  readonly selectedIndex: number;
  /** Called when a navigation key moves the selection. */
  onSelect(item: Item): void;
  /** Called on a click or on Enter. */
  onActivate(item: Item): void;
  children(item: Item): ReactNode;
}

const ROW_HEIGHT = 28;
/** The rows rendered beyond each edge of the viewport, so that scrolling exposes no gap. */
const OVERSCAN_ROW_COUNT = 12;

const getTopRowIndex = (list: HTMLElement): number => Math.floor(list.scrollTop / ROW_HEIGHT);

/** A list box that renders only the visible rows. */
export function VirtualList<Item extends { readonly id: string }>(
  props: VirtualListProps<Item>,
): ReactNode {
  const { label, items, selectedIndex, onSelect, onActivate, children: renderItem } = props;
  const ref = useRef<HTMLDivElement>(null);
  const visibleRowCount = Math.ceil(useElementSize(ref).height / ROW_HEIGHT);
  const [topRowIndex, setTopRowIndex] = useState(0);

  useLayoutEffect(() => {
    const list = ref.current as HTMLElement;
    if (visibleRowCount === 0) return;
    const rowTop = selectedIndex * ROW_HEIGHT;
    list.scrollTop = clamp(list.scrollTop, rowTop + ROW_HEIGHT - list.clientHeight, rowTop);
    setTopRowIndex(getTopRowIndex(list));
  }, [selectedIndex, visibleRowCount]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const offset = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -visibleRowCount,
      PageDown: visibleRowCount,
      Home: -items.length,
      End: items.length,
      Enter: 0,
    }[event.key];
    if (offset === undefined) return;
    event.preventDefault();
    const item = items[clamp(selectedIndex + offset, 0, items.length - 1)] as Item;
    if (event.key === "Enter") onActivate(item);
    else onSelect(item);
  };

  const startIndex = Math.max(0, topRowIndex - OVERSCAN_ROW_COUNT);
  const endIndex = topRowIndex + visibleRowCount + OVERSCAN_ROW_COUNT;
  return (
    <div
      ref={ref}
      className="virtual-list"
      role="listbox"
      aria-label={label}
      aria-activedescendant={items[selectedIndex]?.id}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => setTopRowIndex(getTopRowIndex(currentTarget))}
    >
      <div style={{ height: items.length * ROW_HEIGHT, paddingTop: startIndex * ROW_HEIGHT }}>
        {items.slice(startIndex, endIndex).map((item, offset) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus.
          <div
            key={item.id}
            id={item.id}
            role="option"
            aria-selected={startIndex + offset === selectedIndex}
            aria-posinset={startIndex + offset + 1}
            aria-setsize={items.length}
            style={{ height: ROW_HEIGHT }}
            onClick={() => onActivate(item)}
          >
            {renderItem(item)}
          </div>
        ))}
      </div>
    </div>
  );
}
