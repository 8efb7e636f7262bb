/** A stretch of a passage, which either is a word of the query or holds none. */
export interface Span {
  text: string;
  marked: boolean;
}

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

// Marking these would paint the whole passage.
const common = new Set(
  (
    "a an and are as at be by can do does for from how i in is it my of on or that the this to " +
    "was we what when where which who why with"
  ).split(" "),
);

/** Search ignores case, accents and endings, so marking does too, if more roughly. */
function root(word: string): string {
  return word
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s)$/, "");
}

/** Splits text so that the words of the query stand apart. Joined, the spans give the text again. */
export function highlight(text: string, query: string): Span[] {
  const words = [...segmenter.segment(query)].filter((s) => s.isWordLike).map((s) => s.segment);
  const telling = words.filter((word) => !common.has(word.toLowerCase()));
  const roots = new Set((telling.length > 0 ? telling : words).map(root));

  const spans: Span[] = [];
  for (const { segment } of segmenter.segment(text)) {
    const marked = roots.has(root(segment));
    const last = spans.at(-1);
    if (last?.marked === marked) last.text += segment;
    else spans.push({ text: segment, marked });
  }
  return spans;
}

/** Cuts spans down to about `length` characters, around the place with the most distinct marks. */
export function excerpt(spans: Span[], length: number): Span[] {
  let total = 0;
  const placed = spans.map((span) => ({ ...span, at: (total += span.text.length) - span.text.length }));
  if (total <= length * 1.25) return spans;

  const lead = length / 4;
  const marks = placed.filter((span) => span.marked);
  const richness = (at: number) =>
    new Set(marks.filter((m) => m.at >= at && m.at < at + length - lead).map((m) => root(m.text))).size;
  const best = marks.map((m) => m.at).sort((a, b) => richness(b) - richness(a))[0] ?? 0;

  const words = segmenter.segment(spans.map((span) => span.text).join(""));
  const boundary = (at: number) => words.containing(at)?.index ?? total;
  const from = boundary(Math.max(0, Math.min(best - lead, total - length)));
  const to = Math.max(boundary(from + length), from + length / 2);

  return [
    { text: from > 0 ? "… " : "", marked: false },
    ...placed.map(({ text, marked, at }) => ({
      text: text.slice(Math.max(0, from - at), Math.max(0, to - at)),
      marked,
    })),
    { text: to < total ? " …" : "", marked: false },
  ].filter((span) => span.text !== "");
}
