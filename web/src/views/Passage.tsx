import { useSignal } from "@preact/signals";
import { fileURL } from "../api.ts";
import type { Citation } from "../shapes.ts";
import { excerpt, highlight } from "../text/highlight.ts";
import { Icon } from "./Icon.tsx";

type Place = Pick<Citation, "document_id" | "document_filename" | "page"> & { number?: number };

/** A link that opens a file at a page. */
export function Source({ place }: { place: Place }) {
  return (
    <a class="source" href={fileURL(place.document_id, place.page)} target="_blank">
      {place.number ? <span class="number">{place.number}</span> : <Icon name="documents" />}
      <bdi class="name">{place.document_filename}</bdi>
      {place.page ? <span class="faint"> page {place.page}</span> : null}
    </a>
  );
}

export function Passage({ place, content, query }: { place: Place; content: string; query: string }) {
  const open = useSignal(false);
  const whole = highlight(content, query);
  const short = excerpt(whole, 360);
  return (
    <li class="passage card">
      <Source place={place} />
      <p dir="auto">
        {(open.value ? whole : short).map(({ text, marked }) => (marked ? <mark>{text}</mark> : text))}
      </p>
      {short !== whole && (
        <button class="quiet" aria-expanded={open.value} onClick={() => (open.value = !open.value)}>
          {open.value ? "Show less" : "Show the whole passage"}
        </button>
      )}
    </li>
  );
}
