import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { IconButton } from "./controls.tsx";

const SHORTCUTS = [
  ["j k", "Next and previous step"],
  ["[ ]", "Older and newer branch"],
  ["1 2 3", "Run, Step and Routes"],
  ["n", "New thread"],
  ["/", "Search threads"],
  ["↑ ↓", "Move through the timeline or the graph"],
  ["p", "Pause before the focused node"],
  ["o", "Expand or collapse the focused subgraph"],
  ["Ctrl Enter", "Submit a form"],
  ["?", "Show this list"],
] as const;

/** Registers single-key shortcuts for the whole page. They are inactive in form fields. */
export function useShortcuts(handlersByKey: Readonly<Record<string, () => void>>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const formField = (event.target as Element).closest("input, textarea, select");
    const handler = handlersByKey[event.key];
    if (!handler || formField || event.metaKey || event.ctrlKey || event.altKey) return;
    event.preventDefault();
    handler();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

export function ShortcutHelp(): ReactNode {
  const dialogRef = useRef<HTMLDialogElement>(null);
  const openDialog = (): void => dialogRef.current?.showModal();
  useShortcuts({ "?": openDialog });
  return (
    <>
      <IconButton
        className="wide-only"
        icon="keyboard"
        label="Keyboard shortcuts"
        onClick={openDialog}
      />
      <dialog ref={dialogRef} aria-label="Keyboard shortcuts" closedby="any">
        <header className="bar">
          <h2>Keyboard shortcuts</h2>
          <span className="spacer" />
          <IconButton icon="cross" label="Close" onClick={() => dialogRef.current?.close()} />
        </header>
        <dl>
          {SHORTCUTS.map(([keys, description]) => (
            <div key={keys}>
              <dt>
                {keys.split(" ").map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </dt>
              <dd>{description}</dd>
            </div>
          ))}
        </dl>
      </dialog>
    </>
  );
}
