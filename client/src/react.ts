import { useCallback, useEffect, useMemo, useRef, useSyncExternalStore } from "react";
import { type Endpoint, group, type Group, type GroupOptions, type Snapshot } from "./index.ts";

/** How a wait stands, and a way to poll now or to take up a wait that has ended. */
export interface Wait<T> extends Snapshot<T> {
  refresh: () => void;
}

const nothing = {};

/** Follows one key of a group or a batch while the component is mounted. With no key it does nothing. */
export function useGroup<T>(from: Group<T>, key: string | null | undefined): Wait<T> {
  const subscribe = useCallback(
    (onChange: () => void) => (typeof key === "string" ? from.subscribe(key, onChange) : () => undefined),
    [from, key],
  );
  const now = useSyncExternalStore<Snapshot<T>>(
    subscribe,
    () => (typeof key === "string" ? from.get(key) : nothing),
    () => nothing,
  );
  const refresh = useCallback(() => {
    if (typeof key === "string") from.refresh(key);
  }, [from, key]);
  return useMemo(() => ({ ...now, refresh }), [now, refresh]);
}

/** Polls a URL while the component is mounted. With no URL it does nothing. */
export function usePoll<T>(
  target: string | Endpoint | null | undefined,
  options: GroupOptions<T> = {},
): Wait<T> {
  return useLoop(target, options);
}

/** Watches a URL while the component is mounted. With no URL it does nothing. */
export function useWatch<T>(
  target: string | Endpoint | null | undefined,
  options: GroupOptions<T> = {},
): Wait<T> {
  return useLoop(target, { ...options, watching: true });
}

/** Callers write options inline, so only a change of their contents starts the loop again. */
function useLoop<T>(
  target: string | Endpoint | null | undefined,
  options: GroupOptions<T> & { watching?: true },
) {
  const latest = useRef(options);
  useEffect(() => {
    latest.current = options;
  });

  const settings = JSON.stringify(options);
  const [hasUntil, hasObserve] = [!!options.until, !!options.observe];
  const own = useMemo(
    () =>
      group<T>((key) => JSON.parse(key) as string | Endpoint, {
        ...(JSON.parse(settings) as GroupOptions<T>),
        until: hasUntil ? (value) => latest.current.until?.(value) ?? false : undefined,
        observe: hasObserve ? (attempt, last) => latest.current.observe?.(attempt, last) : undefined,
        progress: (value) => latest.current.progress?.(value),
      }),
    [settings, hasUntil, hasObserve],
  );
  return useGroup(own, target ? JSON.stringify(target) : undefined);
}
