import { memo, type ReactNode } from "react";
import { escapeInvisibleCharacters } from "../../../src/diagram/captions.ts";
import { ARROW_LENGTH } from "../../../src/diagram/layout/ports.ts";
import type { PathTrace } from "../../../src/diagram/path-trace.ts";
import type { Emphasis } from "../../../src/diagram/render/figure.ts";
import { formatCount } from "../ui/format.ts";
import type { PositionedArrow, Scene } from "./scene.ts";

const MARKER_EMPHASES: readonly Emphasis[] = ["plain", "faded", "missed", "taken"];

interface ArrowsProps {
  readonly scene: Scene;
  readonly trace: PathTrace;
  /** The emphasis of the edges that `trace` does not traverse. */
  readonly defaultEmphasis: Emphasis;
}

export const Arrows = memo(function Arrows(props: ArrowsProps): ReactNode {
  const { scene, trace, defaultEmphasis } = props;
  const isCoverage = defaultEmphasis === "missed";
  const arrows = scene.arrows
    .map((arrow) => {
      const count = countTraversals(arrow, trace);
      // An undeclared edge may not exist, so coverage does not report it as missed.
      const isExempt = isCoverage && arrow.edges.every((edge) => edge.undeclared);
      const emphasis = count > 0 ? "taken" : isExempt ? "faded" : defaultEmphasis;
      return { ...arrow, count, emphasis };
    })
    // Traversed arrows are painted last, so that they are on top.
    .sort((a, b) => Math.sign(a.count) - Math.sign(b.count));
  // Within one run, the highlight already implies a count of 1.
  const minVisibleCount = isCoverage ? 1 : 2;
  const renderCount = (count: number): ReactNode =>
    count >= minVisibleCount && <b>×{formatCount(count)}</b>;

  return (
    <>
      <svg className="arrows" width={scene.width} height={scene.height} aria-hidden="true">
        {MARKER_EMPHASES.map((emphasis) => (
          <marker
            key={emphasis}
            id={`arrowhead-${emphasis}`}
            className={emphasis}
            markerUnits="userSpaceOnUse"
            markerWidth={ARROW_LENGTH + 1}
            markerHeight={8}
            refX={1}
            refY={4}
            orient="auto"
          >
            <path d={`M0 0L${ARROW_LENGTH + 0.5} 4L0 8z`} />
          </marker>
        ))}
        {arrows.map(({ index, path, style, emphasis }) => (
          <path
            key={index}
            d={path}
            className={`${emphasis} ${style}`}
            markerEnd={`url(#arrowhead-${emphasis})`}
          />
        ))}
      </svg>
      {arrows.map(({ index, labels, label, path, count }) =>
        labels.length > 0 ? (
          <div key={index} className="edge-labels" style={{ left: label.x, top: label.y }}>
            {labels.map(({ edge, text }) => {
              const edgeCount = trace.traversalCounts.get(edge) ?? 0;
              return (
                <div key={text} className={edgeCount > 0 ? "taken" : defaultEmphasis}>
                  <span>{escapeInvisibleCharacters(text)}</span> {renderCount(edgeCount)}
                </div>
              );
            })}
          </div>
        ) : (
          count >= minVisibleCount && (
            <div
              key={index}
              className="edge-labels on-path"
              style={{ offsetPath: `path("${path}")` }}
            >
              <div className="taken">{renderCount(count)}</div>
            </div>
          )
        ),
      )}
    </>
  );
});

/** The arrow out of a list join is traversed once each time that all of its sources complete. */
function countTraversals({ edges }: PositionedArrow, trace: PathTrace): number {
  const counts = edges.map((edge) => trace.traversalCounts.get(edge) ?? 0);
  return edges[0]?.join ? Math.min(...counts) : counts.reduce((sum, count) => sum + count, 0);
}
