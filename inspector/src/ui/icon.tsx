import type { ReactNode } from "react";
import type { Status } from "../history/tasks.ts";

/** SVG path data on a 16 × 16 grid. */
const ICON_PATHS = {
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  pause: "M6 4v8M10 4v8",
  play: "M5 3.5l7.5 4.5L5 12.5z",
  stop: "M4.5 4.5h7v7h-7z",
  question: "M5.8 6a2.2 2.2 0 1 1 3.3 1.9C8.4 8.3 8 8.7 8 9.5M8 12v.1",
  alert: "M8 3.5v5.5M8 12v.1",
  spinner: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  left: "M10 4L6 8l4 4",
  right: "M6 4l4 4-4 4",
  arrow: "M3 8h10M9.5 4.5L13 8l-3.5 3.5",
  send: "M8 13V3M4 7l4-4 4 4",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  direction: "M3 3v10M1.5 11.5L3 13l1.5-1.5M7 4h7M12.5 2.5L14 4l-1.5 1.5",
  fork: "M5 2.5v11M5 10c0-3 6-2 6-6.5",
  edit: "M3 13l.6-2.9 7.2-7.2 2.3 2.3-7.2 7.2z",
  retry: "M12.8 9A5 5 0 1 1 11.5 4.5L13 6M13 2.5V6H9.5",
  tool: "M3.5 4.5L7 8l-3.5 3.5M8.5 12h4",
  theme: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zv11M8 5.5h2M8 8h3M8 10.5h2",
  keyboard: "M2 4h12v8H2zM5.5 9.5h5M5 6.7h.1M8 6.7h.1M11 6.7h.1",
} as const;

export type IconName = keyof typeof ICON_PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICON_PATHS[name]} />
    </svg>
  );
}

/** Each status has its own icon, so that it is recognizable without color. */
const STATUS_DISPLAY: Record<Status, { icon: IconName; label: string }> = {
  running: { icon: "spinner", label: "Running" },
  failed: { icon: "cross", label: "Failed" },
  interrupted: { icon: "question", label: "Interrupted" },
  paused: { icon: "pause", label: "Paused" },
  handled: { icon: "alert", label: "Error handled" },
  done: { icon: "check", label: "Done" },
};

export const getStatusLabel = (status: Status): string => STATUS_DISPLAY[status].label;

export function StatusIcon({ status }: { status: Status }): ReactNode {
  const { icon, label } = STATUS_DISPLAY[status];
  return (
    <span className={`status-icon ${status}`} role="img" aria-label={label} title={label}>
      <Icon name={icon} />
    </span>
  );
}
