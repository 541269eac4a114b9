import "./graph.css";
import { type KeyboardEvent, type ReactNode, useCallback, useMemo, useRef, useState } from "react";
import { getRelativeNodePath, joinNodePath } from "../../../src/core/address.ts";
import { tracePath } from "../../../src/diagram/path-trace.ts";
import type { WireRouteCounts } from "../../../src/protocol/wire-types.ts";
import type { Step } from "../history/steps.ts";
import { toWeightedPath } from "../routes/edge-counts.tsx";
import { type Session, selectStep, useSession } from "../session/session.ts";
import { navigate } from "../session/url-state.ts";
import { IconButton } from "../ui/controls.tsx";
import { Arrows } from "./arrows.tsx";
import { type Highlights, useThreadHighlights } from "./highlights.ts";
import {
  buildScene,
  collapseSubgraphs,
  type Direction,
  findUndeclaredEdges,
  isUserNode,
  type PositionedShape,
} from "./scene.ts";
import { type NodeAction, ShapeView } from "./shape-view.tsx";
import { Viewport } from "./viewport.tsx";

const FOCUS_OFFSETS_BY_KEY: Readonly<Record<string, number>> = {
  ArrowDown: 1,
  ArrowRight: 1,
  ArrowUp: -1,
  ArrowLeft: -1,
};

const toggleItem = (items: readonly string[], item: string): string[] =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];

/** Whether `nodePath` is `ancestor` or is inside it. */
const isWithin = (nodePath: string, ancestor: string): boolean =>
  getRelativeNodePath(nodePath, ancestor) !== undefined;

/** Renders the graph, highlighted with `routeCounts` if present, or else with the thread's path. */
export function GraphPane(props: { routeCounts: WireRouteCounts | undefined }): ReactNode {
  const { routeCounts } = props;
  const session = useSession();
  const { graph, subgraphPath } = session;
  const [userExpandedIds, setUserExpandedIds] = useState<readonly string[]>([]);
  const expandedIds = useMemo(() => {
    const enclosingIds = graph.subgraphs
      .map(({ id }) => id)
      .filter((id) => isWithin(subgraphPath, id));
    return enclosingIds.length > 0 ? [...userExpandedIds, ...enclosingIds] : userExpandedIds;
  }, [graph, subgraphPath, userExpandedIds]);
  const threadHighlights = useThreadHighlights(expandedIds);
  const coverageHighlights = useMemo((): Highlights | undefined => {
    const path = routeCounts && toWeightedPath(routeCounts);
    if (!path?.length) return undefined;
    return { path, layoutPath: path, isCoverage: true, statuses: new Map() };
  }, [routeCounts]);

  // A stable `onAction` keeps each streamed token from rendering every memoized shape again.
  const sessionRef = useRef(session);
  sessionRef.current = session;
  const onAction = useCallback((action: NodeAction, nodePath: string) => {
    const { runOptions, updateRunOptions, subgraphPath } = sessionRef.current;
    if (action === "select") {
      selectStepOfNode(sessionRef.current, nodePath);
    } else if (action === "toggleBreakpoint") {
      updateRunOptions({ breakpoints: toggleItem(runOptions.breakpoints, nodePath) });
    } else if (isWithin(subgraphPath, nodePath)) {
      // Collapsing the subgraph whose steps the timeline lists returns to the root graph's steps.
      setUserExpandedIds((ids) => ids.filter((id) => id !== nodePath));
      navigate({ within: undefined, step: undefined });
    } else {
      setUserExpandedIds((ids) => toggleItem(ids, nodePath));
    }
  }, []);

  const highlights = coverageHighlights ?? threadHighlights;
  return <GraphView expandedIds={expandedIds} highlights={highlights} onAction={onAction} />;
}

/** Selects the latest step in which the node ran. Each further call selects the previous one. */
function selectStepOfNode(session: Session, nodePath: string): void {
  const { url, subgraphPath, thread } = session;
  const { steps, selectedIndex } = thread.timeline;
  // A node inside a subgraph matches the step that called the subgraph.
  const containsNode = (step: Step | undefined): boolean =>
    !!step?.tasks.some(({ name }) => isWithin(nodePath, joinNodePath(subgraphPath, name)));
  const isRepeat = url.step && url.tab === "step" && containsNode(steps[selectedIndex]);
  const earlierSteps = steps.slice(0, isRepeat ? selectedIndex : selectedIndex + 1);
  const step = earlierSteps.findLast(containsNode) ?? steps.findLast(containsNode);
  selectStep(session, step, { tab: "step" });
}

interface GraphViewProps {
  readonly expandedIds: readonly string[];
  readonly highlights: Highlights;
  onAction(action: NodeAction, nodePath: string): void;
}

function GraphView({ expandedIds, highlights, onAction }: GraphViewProps): ReactNode {
  const { graph, runOptions } = useSession();
  const { path, layoutPath, isCoverage, statuses } = highlights;
  const [direction, setDirection] = useState<Direction>("TB");
  const visibleGraph = useMemo(() => collapseSubgraphs(graph, expandedIds), [graph, expandedIds]);
  const undeclaredEdges = useMemo(
    () => findUndeclaredEdges(visibleGraph, layoutPath),
    [visibleGraph, layoutPath],
  );
  // Layout is slow and moves elements, so `undeclaredEdges` is compared by value.
  const scene = useMemo(
    () => buildScene(visibleGraph, undeclaredEdges, direction),
    [visibleGraph, JSON.stringify(undeclaredEdges), direction],
  );
  const trace = useMemo(() => tracePath(scene.graph, path ?? []), [scene, path]);

  const defaultEmphasis = isCoverage ? "missed" : path ? "faded" : "plain";
  const firstNode = scene.shapes.find(isUserNode);
  const targetsBySource = new Map(scene.arrows.map(({ source, target }) => [source, target]));
  // A list join's bar counts as visited when its target is.
  const isVisited = ({ id, kind }: PositionedShape): boolean =>
    trace.visitedNodeIds.has(kind === "join" ? (targetsBySource.get(id) as string) : id);
  const renderShape = (shape: PositionedShape, isFrame: boolean): ReactNode => (
    <ShapeView
      key={shape.id}
      shape={shape}
      emphasis={isVisited(shape) ? "taken" : defaultEmphasis}
      status={statuses.get(shape.id)}
      hasBreakpoint={runOptions.breakpoints.includes(shape.id)}
      isExpanded={graph.subgraphs.some(({ id }) => id === shape.id) ? isFrame : undefined}
      isTabStop={shape === firstNode}
      onAction={onAction}
    />
  );
  const directionButton = (
    <IconButton
      icon="direction"
      label={direction === "TB" ? "Lay out left to right" : "Lay out top to bottom"}
      onClick={() => setDirection(direction === "TB" ? "LR" : "TB")}
    />
  );
  const activeShape = scene.shapes.find(({ id }) => statuses.has(id)) ?? scene.shapes[0];
  return (
    <Viewport contentSize={scene} focusBox={activeShape?.box} extraControls={directionButton}>
      <div role="toolbar" aria-label="Nodes" onKeyDown={moveFocus}>
        {scene.frames.map((frame) => renderShape(frame, true))}
        <Arrows scene={scene} trace={trace} defaultEmphasis={defaultEmphasis} />
        {scene.shapes.map((shape) => renderShape(shape, false))}
      </div>
    </Viewport>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const offset = FOCUS_OFFSETS_BY_KEY[event.key];
  if (!offset) return;
  event.preventDefault();
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>(".node-button")];
  buttons[buttons.indexOf(event.target as HTMLElement) + offset]?.focus();
}
