import { PollError, Problem } from "bide";
import { compareClocks } from "./state/clock.ts";
import { access } from "./state/access.ts";

// Paths are relative, so that the page also works under a proxy's prefix.

export function fileURL(documentId: string, page?: number): string {
  return `documents/${encodeURIComponent(documentId)}/file${page ? `#page=${page}` : ""}`;
}

/** Makes one request. An error reply is thrown as a Problem. */
export async function request<T = void>(method: string, path: string, body?: object): Promise<T> {
  const response = await fetch(path, { method, ...(body && json(body)) });
  compareClocks(response.headers.get("Date"));
  const reply: unknown = await response.json().catch(() => undefined);
  if (response.status === 401) access.value = "signed-out";
  if (!response.ok) throw new Problem(response, reply);
  return reply as T;
}

export function json(body: object): RequestInit {
  return { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
}

/** The server's reply behind an error, if there was one. */
export function problemOf(error: unknown): Problem | undefined {
  const cause = error instanceof PollError ? error.cause : error;
  return cause instanceof Problem ? cause : undefined;
}

/** Puts an error into words for the user. */
export function explain(error: unknown): string {
  const problem = problemOf(error);
  if (problem) return problem.message;
  if (error instanceof PollError && error.reason === "still-running")
    return "The server took too long. Try again.";
  if (error instanceof PollError || error instanceof TypeError)
    return "The server cannot be reached. Try again.";
  return error instanceof Error ? error.message : String(error);
}

export function isAbort(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}
