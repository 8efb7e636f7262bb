import type { Span } from "../text/highlight.ts";

export function Marked({ spans }: { spans: Span[] }) {
  return spans.map(({ text, marked }) => (marked ? <mark>{text}</mark> : text));
}
