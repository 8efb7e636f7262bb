import { type Signal, useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { pathOf } from "../shapes.ts";
import { listed } from "../state/documents.ts";
import { allItems } from "../state/items.ts";
import { type Filter, filter, filters, pathFilter } from "../state/listing.ts";
import { collectionId } from "../state/route.ts";
import { duplicates } from "../state/uploads.ts";
import { count, date, number } from "../text/format.ts";
import { DropZone } from "./DropZone.tsx";
import { IconButton } from "./Icon.tsx";
import { DocumentRow, UploadRow } from "./Rows.tsx";
import { Selection } from "./Selection.tsx";

/** How many rows are drawn at first, and added each time the end of the list comes near. */
const rowsAtOnce = 100;

function fold(text: string): string {
  return text.normalize().toLowerCase();
}

export function Documents() {
  const limit = useSignal(rowsAtOnce);
  const all = allItems();
  const under = (name: Filter) => all.filter((item) => name === "All" || item.filter === name);
  const offered = filters.filter(
    (name) => name !== "Canceled" || name === filter.value || under(name).length > 0,
  );
  const wanted = fold(pathFilter.value.trim());
  const shown = under(filter.value).filter(({ path }) => !wanted || fold(path).includes(wanted));

  return (
    <div class="stack">
      <DropZone roomy={listed.value !== undefined && all.length === 0} />
      <Duplicates />
      {all.length > 0 && (
        <>
          <div class="filters">
            {offered.map((name) => (
              <button key={name} aria-pressed={filter.value === name} onClick={() => (filter.value = name)}>
                {name} <span class="faint">{number(under(name).length)}</span>
              </button>
            ))}
            <input
              type="search"
              aria-label="Filter by path"
              placeholder="Filter by path"
              value={pathFilter.value}
              onInput={(event) => (pathFilter.value = event.currentTarget.value)}
            />
          </div>
          {shown.length === 0 ? (
            <p class="empty">No documents match.</p>
          ) : (
            <div class="list card">
              <Selection shown={shown} />
              <ul aria-label="Documents">
                {shown
                  .slice(0, limit.value)
                  .map(({ key, row }) =>
                    "file" in row ? (
                      <UploadRow key={key} upload={row} />
                    ) : (
                      <DocumentRow key={key} doc={row} />
                    ),
                  )}
              </ul>
            </div>
          )}
          {shown.length > limit.value && <More limit={limit} />}
        </>
      )}
    </div>
  );
}

/** Names the files that the last upload left as they were. */
function Duplicates() {
  const docs = duplicates.value.filter((doc) => doc.collection_id === collectionId.value);
  if (docs.length === 0) return null;
  return (
    <section class="duplicates card" aria-labelledby="duplicates">
      <h2 id="duplicates" aria-live="polite">
        {count(docs.length, "file")} {docs.length === 1 ? "was" : "were"} here already, unchanged
      </h2>
      <IconButton icon="close" label="Dismiss this list" onClick={() => (duplicates.value = [])} />
      <ul tabIndex={0} aria-labelledby="duplicates">
        {docs.map((doc) => (
          <li key={doc.id}>
            <bdi>{pathOf(doc)}</bdi> <span class="faint">added {date(doc.created_at)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** A button that also presses itself when it is scrolled near. */
function More({ limit }: { limit: Signal<number> }) {
  const button = useRef<HTMLButtonElement>(null);
  const rows = limit.value;
  // An observer tells only of changes, and a fast scroll keeps the button near throughout. So each press has its own.
  useEffect(() => {
    const nearing = new IntersectionObserver(
      (changes) => {
        if (changes.at(-1)?.isIntersecting) button.current?.click();
      },
      { rootMargin: "100%" },
    );
    if (button.current) nearing.observe(button.current);
    return () => nearing.disconnect();
  }, [rows]);
  return (
    <button ref={button} onClick={() => (limit.value += rowsAtOnce)}>
      Show more
    </button>
  );
}
