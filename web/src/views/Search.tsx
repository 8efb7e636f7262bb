import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { explain, request } from "../api.ts";
import type { Passage as Found } from "../shapes.ts";
import { collectionId, link, query } from "../state/route.ts";
import { count } from "../text/format.ts";
import { Passage } from "./Passage.tsx";
import { Prompt } from "./Prompt.tsx";

export function Search() {
  // Counts submits, so that the same words can be sent again once more documents are ready.
  const round = useSignal(0);
  return (
    <div class="stack">
      <search>
        <Prompt
          label="Search this collection"
          action="Search"
          initial={query.value}
          onSubmit={(text) => {
            if (text === query.value) round.value++;
            location.hash = link("search", collectionId.value, text);
          }}
        />
      </search>
      {query.value ? (
        <Results key={`${round.value} ${query.value}`} collection={collectionId.value} text={query.value} />
      ) : (
        <div class="empty">
          <h2>Find a passage</h2>
          <p>Type a phrase, a number or what you remember of it. Each result opens its file.</p>
        </div>
      )}
    </div>
  );
}

function Results({ collection, text }: { collection: string; text: string }) {
  const found = useSignal<Found[]>();
  const failure = useSignal("");
  useEffect(() => {
    const body = { query_text: text, collection_id: collection, config: { top_k: 10 } };
    request<{ chunks: Found[] }>("POST", "search/", body).then(
      ({ chunks }) => (found.value = chunks),
      (error: unknown) => (failure.value = explain(error)),
    );
  }, [collection, text, found, failure]);

  if (failure.value) {
    return (
      <p class="bad" role="alert">
        {failure}
      </p>
    );
  }
  return (
    <>
      <p class="faint" role="status">
        {summary(found.value)}
      </p>
      <ol class="stack" aria-label="Results">
        {found.value?.map(({ id, document_id, content, metadata }) => (
          <Passage key={id} place={{ document_id, ...metadata }} content={content} query={text} />
        ))}
      </ol>
    </>
  );
}

function summary(found: Found[] | undefined): string {
  if (!found) return "Searching…";
  if (found.length === 0) return "Nothing found. Only completed documents are searched.";
  return `${count(found.length, "passage")}, best first`;
}
