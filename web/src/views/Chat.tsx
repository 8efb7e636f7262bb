import { useLayoutEffect, useRef } from "preact/hooks";
import type { Collection } from "../shapes.ts";
import { conversation, isUnderWay } from "../state/chat.ts";
import { isHistoryLoaded, type Turn } from "../state/history.ts";
import { link } from "../state/route.ts";
import { Composer, isSameScope, scopeOf } from "./Composer.tsx";
import { Exchange } from "./Exchange.tsx";

export function Chat({ collection }: { collection: Collection }) {
  const turns = conversation.value;
  const last = turns.at(-1);
  const busy = turns.some(isUnderWay);
  const log = useScrolling(last);
  if (!isHistoryLoaded.value) return null;

  return (
    <div class="chat">
      <div ref={log} class="turns" role="log" aria-label="Conversation">
        {turns.length === 0 && (
          <div class="empty">
            <h2>Ask your documents</h2>
            <p>Answers show where they were found. Conversations are kept in this browser.</p>
            {collection.document_count === 0 && (
              <p>
                Nothing in this collection is ready to search yet.{" "}
                <a href={link({ view: "documents" })}>Add documents</a>
              </p>
            )}
          </div>
        )}
        {turns.map((turn, i) => (
          <Exchange
            key={turn.id}
            turn={turn}
            showsScope={!isSameScope(turn.scope, turns[i - 1]?.scope ?? scopeOf(collection))}
            canRetry={!busy && (turn === last || turn.state !== "complete")}
          />
        ))}
      </div>
      <Composer collection={collection} />
    </div>
  );
}

/** Brings the latest question to the top. As its answer grows, only a reader at the very end is carried along. */
function useScrolling(last: Turn | undefined) {
  const log = useRef<HTMLDivElement>(null);
  const page = document.documentElement;
  // Measured while the page still has its old height, so that no scroll event can come too late.
  const wasAtEnd = last?.answer?.generated && page.scrollHeight - page.clientHeight - page.scrollTop < 2;
  const shown = useRef<string>(undefined);

  useLayoutEffect(() => {
    if (shown.current !== last?.id) log.current?.lastElementChild?.scrollIntoView();
    else if (wasAtEnd) page.scrollTop = page.scrollHeight;
    shown.current = last?.id;
  });
  return log;
}
