import "./value.css";
import { type ReactNode, useState } from "react";
import { isPlainObject } from "../../../src/core/values/plain-object.ts";
import { formatQuantity } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { PagedList, TruncatedText } from "../ui/layout.tsx";

interface ValueProps {
  readonly value: unknown;
  readonly name?: string;
  /** The number of levels that are initially expanded. */
  readonly expandedDepth?: number;
}

/** More characters than fit on one line. */
const MAX_PREVIEW_LENGTH = 160;

const hasChildren = (value: unknown): value is object =>
  typeof value === "object" && value !== null && Object.keys(value).length > 0;

/** Renders a JSON value as a tree. The keys of an object are listed without a root node. */
export function ValueTree({ value, expandedDepth = 0 }: ValueProps): ReactNode {
  return (
    <div className="tree">
      {isPlainObject(value) && hasChildren(value) ? (
        <ChildNodes value={value} expandedDepth={expandedDepth} />
      ) : (
        <ValueNode value={value} expandedDepth={expandedDepth} />
      )}
    </div>
  );
}

export function ValueNode({ value, name, expandedDepth = 0 }: ValueProps): ReactNode {
  const [isExpanded, setIsExpanded] = useState(expandedDepth > 0);
  const label = name !== undefined && <span className="key">{name}</span>;
  if (!hasChildren(value)) {
    const text = typeof value === "string" ? `"${value}"` : JSON.stringify(value);
    return (
      <div className="tree-leaf">
        {label}
        <span className={typeof value === "string" ? "scalar string" : "scalar"}>
          <TruncatedText text={text ?? "undefined"} />
        </span>
      </div>
    );
  }
  return (
    <div>
      <button
        type="button"
        className="tree-toggle"
        aria-expanded={isExpanded}
        onClick={() => setIsExpanded(!isExpanded)}
      >
        <Icon name="right" />
        {label}
        <span className="preview">{isExpanded ? formatSize(value) : formatPreview(value)}</span>
      </button>
      {isExpanded && (
        <div className="tree-children">
          <ChildNodes value={value} expandedDepth={expandedDepth - 1} />
        </div>
      )}
    </div>
  );
}

function ChildNodes({ value, expandedDepth }: { value: object; expandedDepth: number }): ReactNode {
  return (
    <PagedList items={Object.entries(value)}>
      {([key, child]) => (
        <ValueNode key={key} name={key} value={child} expandedDepth={expandedDepth} />
      )}
    </PagedList>
  );
}

function formatSize(value: object): string {
  return Array.isArray(value)
    ? formatQuantity(value.length, "item")
    : formatQuantity(Object.keys(value).length, "key");
}

/** Formats the start of `value` on one line, and stops traversing it after about `maxLength`. */
function formatPreview(value: unknown, maxLength = MAX_PREVIEW_LENGTH): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, MAX_PREVIEW_LENGTH));
  if (typeof value !== "object" || value === null) return String(value);
  // The first fields of a chat message are metadata, so its role and content are used instead.
  if (isPlainObject(value) && typeof value.content === "string" && value.content && "id" in value) {
    const role = formatPreview(value.role ?? value.type).replaceAll('"', "");
    return `${role}: ${formatPreview(value.content)}`;
  }
  const isArray = Array.isArray(value);
  const previews: string[] = [];
  let remainingLength = maxLength;
  for (const [key, child] of isArray ? value.entries() : Object.entries(value)) {
    if (remainingLength <= 0) {
      previews.push("…");
      break;
    }
    const preview = (isArray ? "" : `${key}: `) + formatPreview(child, remainingLength - 8);
    previews.push(preview);
    remainingLength -= preview.length;
  }
  return isArray ? `[${previews.join(", ")}]` : `{${previews.join(", ")}}`;
}
