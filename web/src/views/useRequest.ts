import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";

/** Makes a request when a view first appears. To make it again, give the view another key. */
export function useRequest<T>(send: () => Promise<T>): { reply?: T; error?: unknown } {
  const outcome = useSignal<{ reply?: T; error?: unknown }>({});
  const first = useRef(send);
  useEffect(() => {
    first.current().then(
      (reply) => (outcome.value = { reply }),
      (error: unknown) => (outcome.value = { error }),
    );
  }, [outcome]);
  return outcome.value;
}
