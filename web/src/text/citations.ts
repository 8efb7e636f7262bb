import type { Citation } from "../shapes.ts";

/** Splits text at its references, such as [1], [1, 2] or [1-3]. A number with no citation stays text. */
export function linkCitations(text: string, citations: Citation[]): (string | Citation)[] {
  return text.split(/(\[\d{1,2}(?:(?:, ?|[-–])\d{1,2})*\])/).flatMap<string | Citation>((part, i) => {
    if (i % 2 === 0) return part || [];
    const numbers = part.slice(1, -1).split(",").flatMap(expand);
    const cited = numbers.flatMap((n) => citations.find((c) => c.number === n) ?? []);
    return cited.length === numbers.length ? cited : part;
  });
}

function expand(range: string): number[] {
  const [first = 0, last = first] = range.split(/[-–]/).map(Number);
  return last < first ? [NaN] : Array.from({ length: last - first + 1 }, (_, i) => first + i);
}
