// What is in the composer, for each conversation, until it is sent.

import { computed, signal } from "@preact/signals";
import { type Doc, pathOf } from "../shapes.ts";
import type { Scope } from "./history.ts";
import { collectionId, conversationId, go } from "./route.ts";

interface Draft {
  text?: string;
  scope?: Scope;
  /** The document from whose row the conversation was begun. */
  document?: Scope;
}

const drafts = signal<ReadonlyMap<string, Draft>>(new Map());
const key = computed(() => conversationId.value || `new in ${collectionId.value}`);

export const draft = computed(() => drafts.value.get(key.value) ?? {});

export function setDraft(changed: Draft): void {
  drafts.value = new Map(drafts.value).set(key.value, changed);
}

/** Begins a conversation with one document. By its path, it goes on with later versions. */
export function askDocument(doc: Doc): void {
  const { id, collection_id, path } = doc;
  const scope = { label: pathOf(doc), filter: path ? { collection_id, path } : { document_ids: [id] } };
  go({ view: "ask", chat: "" });
  setDraft({ ...draft.value, scope, document: scope });
}
