// What the service sends, as far as the page reads it. /openapi.json has the rest.

export interface Doc {
  id: string;
  collection_id: string;
  original_filename: string;
  document_type: string;
  file_size: number;
  path?: string;
  version?: number;
  /** Set on an earlier version, which is neither listed nor searched. */
  replaced_at?: string;
  status: "uploaded" | "processing" | "processed" | "failed";
  stage: string;
  progress: number;
  queue_position: number;
  expected_at: string | null;
  waiting_on?: string;
  page_count: number;
  chunk_count: number;
  warnings: string[];
  error_code?: string;
  error_message?: string;
  created_at: string;
  updated_at: string;
  duplicate?: boolean;
}

export interface DocEvent {
  event: "added" | "processed" | "failed" | "retried" | "deleted" | "replaced" | "restored" | "moved";
  document: Doc;
}

export interface Collection {
  id: string;
  name: string;
  document_count: number;
}

export interface Passage {
  id: string;
  document_id: string;
  chunk_index: number;
  content: string;
  metadata: { document_filename: string; document_path?: string; document_type: string; page?: number };
}

/** A passage as it was when it was found, and where. */
export interface Quote {
  document_id: string;
  document_filename: string;
  document_path?: string;
  page?: number;
  chunk_index: number;
  content: string;
}

export interface Citation extends Quote {
  number: number;
}

/** What a search says of its own results. */
export interface Caveats {
  weak: boolean;
  warning?: string;
}

export interface Answer extends Caveats {
  id: string;
  status: "processing" | "processed" | "failed";
  text: string;
  thinking?: boolean;
  generated: boolean;
  citations: Citation[];
  error_code?: string;
  error_message?: string;
}

/** A figure is null until there is data for it. */
export type Figure = number | null;

export interface Stats {
  documents: { queued: number; processing: number; processed: number; failed: number; stuck: number };
  processing: {
    mean_s: Figure;
    p95_s: Figure;
    timeout_rate: Figure;
    peak_concurrent: Figure;
    eta_error: Figure;
    by_size: { size: string; count: number; mean_s: Figure; p95_s: Figure }[];
  };
  polls: { count: number; error_rate: Figure; held: Figure; hint_s: Figure };
  advice: string[];
}

export const defaultCollection = "default";

export function hasEnded(doc: Doc): boolean {
  return doc.status === "processed" || doc.status === "failed";
}

/** The service counts a canceled document as failed. To the person who canceled it, it is not. */
export function outcomeOf(doc: Doc): "completed" | "canceled" | "failed" | undefined {
  if (doc.status === "failed") return doc.error_code === "canceled" ? "canceled" : "failed";
  return doc.status === "processed" ? "completed" : undefined;
}

export function hasVersions(doc: Doc): boolean {
  return (doc.version ?? 1) > 1;
}

export function pathOf(doc: Doc): string {
  return doc.path ?? doc.original_filename;
}

export function sourceOf(quote: Quote): string {
  return quote.document_path ?? quote.document_filename;
}
