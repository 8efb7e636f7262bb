// The list of documents mixes two kinds of row. This says what each can do, for actions on many at once.

import { type Doc, outcomeOf, pathOf } from "../shapes.ts";
import { act, deleteDocument, listed } from "./documents.ts";
import type { Filter } from "./listing.ts";
import { collectionId } from "./route.ts";
import { dropUpload, retryUpload, type Upload, uploads } from "./uploads.ts";

export interface Item {
  row: Doc | Upload;
  key: string;
  path: string;
  /** The filter that shows it, beside "All". */
  filter?: Filter;
  retry?: () => unknown;
  cancel?: () => unknown;
  delete: () => unknown;
}

/** The rows of the collection on show: files on their way first, and then documents. */
export function allItems(): Item[] {
  const unsent = uploads.value.filter(({ collection }) => collection === collectionId.value).reverse();
  return [...unsent.map(ofUpload), ...(listed.value ?? []).map(ofDocument)];
}

function ofUpload(upload: Upload): Item {
  const drop = () => dropUpload(upload);
  const item = { row: upload, key: upload.key, path: upload.path, delete: drop };
  const failure = upload.failure.value;
  if (!failure) return { ...item, filter: "In progress", cancel: drop };
  return { ...item, filter: "Failed", retry: failure.canRetry ? () => retryUpload(upload) : undefined };
}

function ofDocument(doc: Doc): Item {
  const item = { row: doc, key: doc.id, path: pathOf(doc), delete: () => deleteDocument(doc.id) };
  const outcome = outcomeOf(doc);
  if (outcome === "completed") return item;
  if (!outcome) return { ...item, filter: "In progress", cancel: () => act(doc.id, "cancel") };
  return { ...item, filter: outcome === "failed" ? "Failed" : "Canceled", retry: () => act(doc.id, "retry") };
}
