import { type Signal, useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { hasEnded } from "../shapes.ts";
import { listed } from "../state/documents.ts";
import { collectionId } from "../state/route.ts";
import { uploads } from "../state/uploads.ts";
import { number } from "../text/format.ts";
import { DropZone } from "./DropZone.tsx";
import { DocumentRow, UploadRow } from "./Rows.tsx";

const filters = ["All", "In progress", "Failed"] as const;
type Filter = (typeof filters)[number];

/** How many rows are drawn at first, and added each time the end of the list comes near. */
const rowsAtOnce = 100;

function items(): { name: string; filter?: Filter; row: () => preact.JSX.Element }[] {
  const unsent = uploads.value.filter(({ collection }) => collection === collectionId.value).reverse();
  return [
    ...unsent.map((upload) => ({
      name: upload.file.name,
      filter: upload.failure.value ? filters[2] : filters[1],
      row: () => <UploadRow key={upload} upload={upload} />,
    })),
    ...(listed.value ?? []).map((doc) => ({
      name: doc.original_filename,
      filter: doc.status === "failed" ? filters[2] : hasEnded(doc) ? undefined : filters[1],
      row: () => <DocumentRow key={doc.id} doc={doc} />,
    })),
  ];
}

function fold(text: string): string {
  return text.normalize().toLowerCase();
}

export function Documents() {
  const chosen = useSignal<Filter>("All");
  const typed = useSignal("");
  const limit = useSignal(rowsAtOnce);

  const all = items();
  const under = (filter: Filter) => all.filter((item) => filter === "All" || item.filter === filter);
  const wanted = fold(typed.value.trim());
  const shown = under(chosen.value).filter(({ name }) => !wanted || fold(name).includes(wanted));

  return (
    <div class="stack">
      <DropZone roomy={listed.value !== undefined && all.length === 0} />
      {all.length > 0 && (
        <>
          <div class="filters">
            {filters.map((filter) => (
              <button
                key={filter}
                aria-pressed={chosen.value === filter}
                onClick={() => (chosen.value = filter)}
              >
                {filter} <span class="faint">{number(under(filter).length)}</span>
              </button>
            ))}
            <input
              type="search"
              aria-label="Filter by name"
              placeholder="Filter by name"
              value={typed.value}
              onInput={(event) => (typed.value = event.currentTarget.value)}
            />
          </div>
          {shown.length === 0 ? (
            <p class="empty">No documents match.</p>
          ) : (
            <ul class="card" aria-label="Documents">
              {shown.slice(0, limit.value).map(({ row }) => row())}
            </ul>
          )}
          {shown.length > limit.value && <More limit={limit} />}
        </>
      )}
    </div>
  );
}

/** A button that also presses itself when it is scrolled near. */
function More({ limit }: { limit: Signal<number> }) {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const nearing = new IntersectionObserver(
      (changes) => {
        if (changes.at(-1)?.isIntersecting) button.current?.click();
      },
      { rootMargin: "100%" },
    );
    if (button.current) nearing.observe(button.current);
    return () => nearing.disconnect();
  }, []);
  return (
    <button ref={button} onClick={() => (limit.value += rowsAtOnce)}>
      Show more
    </button>
  );
}
