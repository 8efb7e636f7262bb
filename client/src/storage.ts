import { page } from "./browser.ts";

const storageKey = "bide";

/** Long enough to span a person's reloads in an outage, and short enough not to outlast it by much. */
const keptFor = 300_000;

type Stored = [key: number, gap: number, expiry: number];

/** Returns the backed-off gap that is stored for a name. Given a gap it stores that; 0 forgets. */
export function storedGap(name: string | undefined, gap?: number): number | undefined {
  if (!name || !page) return;
  const own = hash(name);
  try {
    const all = JSON.parse(localStorage.getItem(storageKey) ?? "[]") as Stored[];
    const kept = all.filter(([key, , expiry]) => expiry > Date.now() && (gap === undefined || key !== own));
    if (gap) kept.push([own, gap, Date.now() + keptFor]);
    if (gap || kept.length < all.length) localStorage.setItem(storageKey, JSON.stringify(kept));
    return kept.find(([key]) => key === own)?.[1];
  } catch {
    // Storage may be forbidden or full. The cost is a reload that starts at the usual pace.
  }
}

/** A name holds a URL, which may hold a token, so it must not reach the disk. */
function hash(name: string): number {
  let sum = 0;
  for (const letter of name) sum = (sum * 31 + letter.charCodeAt(0)) | 0;
  return sum;
}
