import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { explain, request } from "../api.ts";
import type { Caveats, Collection, Passage as Found } from "../shapes.ts";
import { go, query } from "../state/route.ts";
import { count } from "../text/format.ts";
import { Doubts, Passage } from "./Passage.tsx";
import { useRequest } from "./useRequest.ts";

export function Search({ collection }: { collection: Collection }) {
  const typed = useSignal("");
  useLayoutEffect(() => query.subscribe((text) => (typed.value = text)), [typed]);
  // Counts submits, so that the same words can be sent again once more documents are ready.
  const round = useSignal(0);

  function submit(event: Event) {
    event.preventDefault();
    round.value++;
    go({ q: typed.value.trim() });
  }

  return (
    <div class="stack">
      <search>
        <form class="prompt" onSubmit={submit}>
          <input
            aria-label="Search this collection"
            placeholder="Search this collection"
            dir="auto"
            value={typed.value}
            onInput={(event) => (typed.value = event.currentTarget.value)}
          />
          <button class="primary">Search</button>
        </form>
      </search>
      {query.value ? (
        <Results key={`${round.value} ${query.value}`} collection={collection.id} text={query.value} />
      ) : (
        <div class="empty">
          <h2>Find a passage</h2>
          <p>
            Type a number, a name or what you remember. Put <code>"an exact phrase"</code> in quotes, and
            leave out a <code>-word</code> with a minus.
          </p>
        </div>
      )}
    </div>
  );
}

function Results({ collection, text }: { collection: string; text: string }) {
  const { reply, error } = useRequest(() =>
    request<Caveats & { chunks: Found[] }>("POST", "search/", {
      query_text: text,
      collection_id: collection,
    }),
  );
  if (error) {
    return (
      <p class="bad" role="alert">
        {explain(error)}
      </p>
    );
  }
  return (
    <>
      <div class="stack" role="status">
        <p class="faint">{summary(reply?.chunks)}</p>
        {reply && (
          <Doubts
            of={{ ...reply, weak: reply.weak && reply.chunks.length > 0 }}
            ifWeak="Weak match: nothing fits this well. These are only the nearest passages."
          />
        )}
      </div>
      <ol class="stack" aria-label="Results">
        {reply?.chunks.map((found) => (
          <Passage key={found.id} quote={{ ...found, ...found.metadata }} query={text} />
        ))}
      </ol>
    </>
  );
}

function summary(found: Found[] | undefined): string {
  if (!found) return "Searching…";
  if (found.length === 0) return "Nothing found.";
  return `${count(found.length, "passage")}, best first`;
}
