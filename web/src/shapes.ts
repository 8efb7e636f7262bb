// What the service sends, as far as the page reads it. /openapi.json has the rest.

export interface Doc {
  id: string;
  collection_id: string;
  original_filename: string;
  file_size: number;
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
  event: "added" | "processed" | "failed" | "retried" | "deleted";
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
  content: string;
  metadata: { document_filename: string; page?: number };
}

export interface Citation {
  number: number;
  document_id: string;
  document_filename: string;
  page?: number;
  content: string;
}

export interface Answer {
  id: string;
  status: "processing" | "processed" | "failed";
  text: string;
  generated: boolean;
  citations: Citation[];
  error_message?: string;
}

/** A figure is null until there is data for it. */
export type Figure = number | null;

export interface Stats {
  documents: { queued: number; processing: number; processed: number; failed: number };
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
