import {
  type PointerEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { flushSync } from "react-dom";
import { type Box, clamp, type Size } from "../../../src/diagram/layout/geometry.ts";
import { IconButton } from "../ui/controls.tsx";
import { useElementSize } from "../ui/layout.tsx";

interface ViewportProps {
  readonly contentSize: Size;
  /** Scrolled into view whenever it changes. */
  readonly focusBox: Box | undefined;
  readonly extraControls: ReactNode;
  readonly children: ReactNode;
}

const MARGIN = 24;
/** Below this scale text is illegible, so the content scrolls unless the user zooms out. */
const MIN_DEFAULT_SCALE = 0.7;
/** Narrow content above this height gets the full column, and the timeline moves beside it. */
const MIN_TALL_HEIGHT = 460;
const ZOOM_FACTOR = 1.25;

/** Pans with native scrolling, which is smooth and supports touch, and zooms with CSS `scale`. */
export function Viewport(props: ViewportProps): ReactNode {
  const { contentSize, focusBox, extraControls, children } = props;
  const { width, height } = contentSize;
  const scrollerRef = useRef<HTMLDivElement>(null);
  const viewSize = useElementSize(scrollerRef);
  const [userScale, setUserScale] = useState<number>();
  const getFitScale = (dimension: keyof Size): number =>
    (viewSize[dimension] - 2 * MARGIN) / contentSize[dimension];
  const fitScale = clamp(Math.min(getFitScale("width"), getFitScale("height")), 0.02, 1.1);
  const scale = userScale ?? Math.max(fitScale, MIN_DEFAULT_SCALE);

  /** Zooms around the viewport coordinates (`x`, `y`), by default its center. */
  const zoomBy = (factor: number, x = viewSize.width / 2, y = viewSize.height / 2): void => {
    const scroller = scrollerRef.current as HTMLElement;
    const newScale = clamp(scale * factor, Math.min(fitScale, 0.3), 2.5);
    const [left, top] = [scroller.scrollLeft + x, scroller.scrollTop + y];
    flushSync(() => setUserScale(newScale));
    scroller.scrollTo((left * newScale) / scale - x, (top * newScale) / scale - y);
  };
  const toggleFit = (): void =>
    setUserScale(fitScale < MIN_DEFAULT_SCALE && scale !== fitScale ? fitScale : undefined);

  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = (scrollerRef.current as HTMLElement).getBoundingClientRect();
    zoomBy(2 ** (clamp(-event.deltaY, -30, 30) / 100), event.clientX - left, event.clientY - top);
  });
  useEffect(() => {
    // React's wheel listener is passive, so it cannot prevent the browser's own zoom.
    const scroller = scrollerRef.current as HTMLElement;
    scroller.addEventListener("wheel", onWheel, { passive: false });
    return () => scroller.removeEventListener("wheel", onWheel);
  }, []);

  const scrollIntoView = useEffectEvent(({ x, y }: Box) => {
    const scroller = scrollerRef.current as HTMLElement;
    scroller.scrollTo(
      getScrollOffset(x * scale + MARGIN, scroller.scrollLeft, viewSize.width),
      getScrollOffset(y * scale + MARGIN, scroller.scrollTop, viewSize.height),
    );
  });
  const isMeasured = viewSize.width > 0;
  useLayoutEffect(() => {
    if (focusBox && isMeasured) scrollIntoView(focusBox);
  }, [focusBox, isMeasured]);

  const canvasStyle = { width: width * scale, height: height * scale, padding: MARGIN };
  return (
    <div className="viewport" data-tall={height > Math.max(MIN_TALL_HEIGHT, 1.3 * width)}>
      <div
        className="scroller"
        ref={scrollerRef}
        onPointerDown={startPan}
        onPointerMove={updatePan}
      >
        <div className="canvas" style={canvasStyle}>
          <div className="scene" style={{ scale, width, height }}>
            {children}
          </div>
        </div>
      </div>
      <div className="viewport-controls">
        <IconButton icon="plus" label="Zoom in" onClick={() => zoomBy(ZOOM_FACTOR)} />
        <IconButton icon="minus" label="Zoom out" onClick={() => zoomBy(1 / ZOOM_FACTOR)} />
        <IconButton icon="fit" label="Fit the graph" onClick={toggleFit} />
        {extraControls}
      </div>
    </div>
  );
}

/** Returns `offset` if `position` is visible there, and otherwise the offset that centers it. */
function getScrollOffset(position: number, offset: number, viewLength: number): number {
  const isVisible = position > offset + 2 * MARGIN && position < offset + viewLength - 2 * MARGIN;
  return isVisible ? offset : position - viewLength / 2;
}

function startPan({ currentTarget, target, pointerId, pointerType }: PointerEvent): void {
  if (pointerType !== "mouse" || (target as Element).closest("button")) return;
  currentTarget.setPointerCapture(pointerId);
}

function updatePan({ currentTarget, pointerId, movementX, movementY }: PointerEvent): void {
  if (currentTarget.hasPointerCapture(pointerId)) currentTarget.scrollBy(-movementX, -movementY);
}
