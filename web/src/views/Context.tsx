import { useLayoutEffect, useRef } from "preact/hooks";
import { documentURL, explain, fileURL, request, unlessGone } from "../api.ts";
import { type Doc, type Passage, type Quote, sourceOf } from "../shapes.ts";
import { highlight } from "../text/highlight.ts";
import { Icon } from "./Icon.tsx";
import { Marked } from "./Marked.tsx";
import { openPanel, Panel } from "./Panel.tsx";
import { useRequest } from "./useRequest.ts";

/** How many passages are shown on each side of the one that was asked for. */
const neighbours = 3;

/** Opens a passage beside the view, among those around it, with the query's words marked. */
export function showInContext(quote: Quote, query: string): void {
  openPanel(<Context key={{}} quote={quote} query={query} />);
}

interface Surroundings {
  doc?: Doc;
  before?: Passage[];
  after?: Passage[];
  /** Why there are none. */
  note?: string;
}

async function loadSurroundings({ document_id, chunk_index: index, content }: Quote): Promise<Surroundings> {
  const url = documentURL(document_id);
  const [doc, passages = []] = await Promise.all([
    request<Doc>("GET", url).catch(unlessGone),
    request<Passage[]>("GET", `${url}/passages?around=${index}&context=${neighbours}`).catch(unlessGone),
  ]);
  if (!doc) return { note: "This document has been deleted since." };
  if (doc.replaced_at) return { doc, note: "A later version has taken this one's place since." };
  // With --braindrive, a search puts the name of the source before each passage.
  const at = passages.findIndex(
    (passage) => passage.chunk_index === index && content.endsWith(passage.content),
  );
  if (at < 0) return { doc, note: "This document has been read again since." };
  return { doc, before: passages.slice(0, at), after: passages.slice(at + 1) };
}

function Context({ quote, query }: { quote: Quote; query: string }) {
  const { reply, error } = useRequest(() => loadSurroundings(quote));
  const quoted = useRef<HTMLQuoteElement>(null);
  useLayoutEffect(() => {
    const passage = quoted.current;
    passage?.parentElement?.scrollTo({ top: passage.offsetTop - passage.parentElement.clientHeight / 5 });
  }, [reply]);

  const note = error ? `The text around it cannot be shown. ${explain(error)}` : reply?.note;
  const tools = (
    <>
      {reply?.doc && <Original doc={reply.doc} page={quote.page} />}
      {note && <p class="caveat">{note} This is the passage as it was found.</p>}
    </>
  );
  return (
    <Panel title={sourceOf(quote)} tools={tools}>
      <Neighbours passages={reply?.before} />
      <blockquote ref={quoted} class="quoted" dir="auto">
        <PageNumber page={quote.page} />
        <Marked spans={highlight(quote.content, query)} />
      </blockquote>
      <Neighbours passages={reply?.after} />
    </Panel>
  );
}

function Original({ doc, page }: { doc: Doc; page?: number }) {
  const isPDF = doc.document_type === "pdf";
  return (
    <a class="source" href={fileURL(doc.id, isPDF ? page : undefined)} target="_blank">
      <Icon name={isPDF ? "open" : "download"} />
      <span class="name">
        {isPDF ? `Open the PDF${page ? ` at page ${page}` : ""}` : "Download the file"}
      </span>
    </a>
  );
}

function Neighbours({ passages = [] }: { passages?: Passage[] }) {
  return passages.map(({ id, content, metadata }) => (
    <p key={id} class="neighbour" dir="auto">
      <PageNumber page={metadata.page} />
      {content}
    </p>
  ));
}

function PageNumber({ page }: { page?: number }) {
  return page ? <span class="page faint">Page {page}</span> : null;
}
