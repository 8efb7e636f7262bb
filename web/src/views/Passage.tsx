import { type Caveats, type Citation, type Quote, sourceOf } from "../shapes.ts";
import { place } from "../text/format.ts";
import { excerpt, highlight } from "../text/highlight.ts";
import { showInContext } from "./Context.tsx";
import { Icon } from "./Icon.tsx";
import { Marked } from "./Marked.tsx";

/** A citation's number, which opens its passage. */
export function Reference({ citation, query }: { citation: Citation; query: string }) {
  const label = `Source ${citation.number}: ${place(citation)}`;
  return (
    <button class="number" title={label} aria-label={label} onClick={() => showInContext(citation, query)}>
      {citation.number}
    </button>
  );
}

export function Passage({ quote, query }: { quote: Quote & { number?: number }; query: string }) {
  return (
    <li class="passage card">
      <button class="source" onClick={() => showInContext(quote, query)}>
        {quote.number ? <span class="number">{quote.number}</span> : <Icon name="documents" />}
        <bdi class="name">{sourceOf(quote)}</bdi>
        {quote.page ? <span class="faint"> page {quote.page}</span> : null}
      </button>
      <p dir="auto">
        <Marked spans={excerpt(highlight(quote.content, query), 360)} />
      </p>
    </li>
  );
}

/** Says how far to trust passages, in the given words if they match only weakly. */
export function Doubts({ of: { weak, warning }, ifWeak }: { of: Caveats; ifWeak: string }) {
  return [weak && ifWeak, warning].map(
    (text) =>
      text && (
        <p key={text} class="caveat">
          <Icon name="alert" /> {text}
        </p>
      ),
  );
}
