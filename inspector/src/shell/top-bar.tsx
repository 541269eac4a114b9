import type { ReactNode } from "react";
import { LATEST_STEP, navigate } from "../session/url-state.ts";
import { IconButton } from "../ui/controls.tsx";
import { ShortcutHelp } from "../ui/shortcuts.tsx";
import logoUrl from "./logo.svg";

const THEME_STORAGE_KEY = "edgewise-theme";

export function applyStoredTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(THEME_STORAGE_KEY) ?? "";
}

/** Toggles between following the system's color scheme and forcing the opposite one. */
function toggleTheme(): void {
  const oppositeTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  const isOverridden = localStorage.getItem(THEME_STORAGE_KEY) === oppositeTheme;
  localStorage.setItem(THEME_STORAGE_KEY, isOverridden ? "" : oppositeTheme);
  applyStoredTheme();
}

interface TopBarProps {
  readonly graphNames: readonly string[];
  readonly selectedGraphName: string | undefined;
}

export function TopBar({ graphNames, selectedGraphName }: TopBarProps): ReactNode {
  const hasOtherGraphs = graphNames.some((name) => name !== selectedGraphName);
  const selectGraph = (graph: string): void =>
    navigate({ ...LATEST_STEP, graph, thread: undefined });
  return (
    <header className="bar top-bar">
      <img src={logoUrl} alt="" width={20} height={20} />
      <h1>Edgewise</h1>
      {selectedGraphName && <span className="muted">/</span>}
      {hasOtherGraphs ? (
        <select
          aria-label="Graph"
          value={selectedGraphName}
          onChange={({ target }) => selectGraph(target.value)}
        >
          {[...new Set([...graphNames, selectedGraphName])].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      ) : (
        selectedGraphName
      )}
      <span className="spacer" />
      <ShortcutHelp />
      <IconButton icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
    </header>
  );
}
