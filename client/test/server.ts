import { vi } from "vitest";
import { reply } from "./clock.ts";

/** Answers requests with the replies in turn, and then with 404. */
export function serve(...replies: Response[]) {
  const requests: { url: string; method?: string; at: number; headers: Record<string, string> }[] = [];
  vi.stubGlobal("fetch", (url: string, { method, headers }: RequestInit) => {
    requests.push({ url, method, at: performance.now(), headers: Object.fromEntries(new Headers(headers)) });
    return Promise.resolve(replies.shift() ?? reply(404));
  });
  return requests;
}

/** Makes a reply the end of a redirect. */
export function redirected(url: string, response: Response): Response {
  return Object.defineProperties(response, { url: { value: url }, redirected: { value: true } });
}
