import { PollError, Problem } from "bide";
import { compareClocks } from "./state/clock.ts";
import { access } from "./state/access.ts";

// Paths are relative, so that the page also works under a proxy's prefix.

export function documentURL(id: string): string {
  return `documents/${encodeURIComponent(id)}`;
}

export function fileURL(documentId: string, page?: number): string {
  return `${documentURL(documentId)}/file${page ? `#page=${page}` : ""}`;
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

/** Deletes something. It is no error if someone else was first. */
export async function remove(path: string): Promise<void> {
  await request("DELETE", path).catch(unlessGone);
}

function json(body: object): RequestInit {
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

/** Tells the service's own 404 from that of a proxy in mid-deploy. */
export function isGone(error: unknown): boolean {
  return problemOf(error)?.code === "not_found";
}

/** Throws an error again, unless it says that the thing is gone. */
export function unlessGone(error: unknown): undefined {
  if (!isGone(error)) throw error;
}

export function isAbort(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}
