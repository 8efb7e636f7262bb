import type { Citation } from "../shapes.ts";

/** Splits an answer at its references, such as [1] or [1, 2]. A number with no citation stays text. */
export function linkCitations(text: string, citations: Citation[]): (string | Citation)[] {
  return text.split(/(\[\d+(?:, ?\d+)*\])/).flatMap<string | Citation>((part, i) => {
    if (i % 2 === 0) return part;
    const numbers = part.slice(1, -1).split(",").map(Number);
    const cited = numbers.flatMap((n) => citations.find((c) => c.number === n) ?? []);
    return cited.length === numbers.length ? cited : part;
  });
}
