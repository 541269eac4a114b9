/** React state for requests: `useResource` for reads, and `useAction` for writes. */
import { useCallback, useEffect, useEffectEvent, useRef, useState } from "react";
import { isJsonEqual } from "../value/diff.ts";

/** The base interval for polling what no event stream reports. */
export const POLL_INTERVAL_MS = 1000;

export interface Resource<Data> {
  /** Undefined until the first load. It is retained during a reload, and after a failed one. */
  readonly data: Data | undefined;
  readonly error: Error | undefined;
  reload(): void;
}

type Loader<Data> = (previousData: Data | undefined) => Promise<Data>;

interface ReloadOptions {
  /** The resource reloads when this value changes. */
  readonly version?: unknown;
  /** The resource also reloads at this interval while the page is visible. */
  readonly intervalMs?: number | undefined;
}

/** Loads the resource that `key` identifies, or nothing if `key` is undefined. */
export function useResource<Data>(
  key: string | undefined,
  load: Loader<Data>,
  { version, intervalMs }: ReloadOptions = {},
): Resource<Data> {
  const [result, setResult] = useState<{ key: string; data?: Data; error?: Error }>();
  const loadData = useEffectEvent(load);
  const requestLoadRef = useRef<() => void>(undefined);
  const reload = useCallback(() => void requestLoadRef.current?.(), []);

  useEffect(() => {
    if (key === undefined) return;
    let data: Data | undefined;
    let hasFailed = false;
    const isCurrent = (): boolean => requestLoadRef.current === requestLoad;
    const requestLoad = coalesceCalls(async () => {
      if (!isCurrent()) return;
      try {
        const newData = await loadData(data);
        if (!isCurrent() || (newData === data && !hasFailed)) return;
        [data, hasFailed] = [newData, false];
        setResult({ key, data });
      } catch (error) {
        hasFailed = true;
        if (isCurrent()) setResult({ key, data, error: error as Error });
      }
    });
    requestLoadRef.current = requestLoad;
    return () => {
      requestLoadRef.current = undefined;
    };
  }, [key]);

  useEffect(reload, [key, version]);

  useEffect(() => {
    if (intervalMs === undefined) return;
    const timer = setInterval(() => document.hidden || reload(), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs, reload]);

  const currentResult = result?.key === key ? result : undefined;
  return { data: currentResult?.data, error: currentResult?.error, reload };
}

/** Wraps `load` to return the previous data if the new data is equal, which avoids a render. */
export function reuseIfEqual<Data>(load: () => Promise<Data>): Loader<Data> {
  return async (previousData) => {
    const data = await load();
    return isJsonEqual(data, previousData) ? (previousData as Data) : data;
  };
}

/** Serializes `operation`. All calls made while it is running result in one further execution. */
function coalesceCalls(operation: () => Promise<void>): () => void {
  let isRunning = false;
  let isRequested = false;
  return async () => {
    isRequested = true;
    if (isRunning) return;
    isRunning = true;
    while (isRequested) {
      isRequested = false;
      await operation();
    }
    isRunning = false;
  };
}

interface ActionState {
  readonly isPending: boolean;
  /** The error of the latest execution. */
  readonly error?: Error | undefined;
}

interface Action extends ActionState {
  /** Runs `operation` unless one is pending. Resolves to whether it ran and succeeded. */
  execute(operation: () => Promise<unknown>): Promise<boolean>;
}

/** Tracks a request that the user triggers. */
export function useAction(): Action {
  const [state, setState] = useState<ActionState>({ isPending: false });
  const execute: Action["execute"] = async (operation) => {
    if (state.isPending) return false;
    setState({ isPending: true });
    try {
      await operation();
      setState({ isPending: false });
      return true;
    } catch (error) {
      setState({ isPending: false, error: error as Error });
      return false;
    }
  };
  return { ...state, execute };
}
