import { expect, test } from "vitest";
import { citedIn, type Node, parseMarkdown } from "../src/text/markdown.ts";

const citations = [1, 2, 3].map((number) => ({
  number,
  document_id: "d",
  document_filename: "f",
  chunk_index: 0,
  content: "",
}));

function draw(node: Node): string {
  if (typeof node === "string") return node;
  if ("citation" in node) return `#${node.citation.number}`;
  if ("code" in node) return `${node.language}{${node.code}}`;
  return `${node.tag}${node.start ?? node.align ?? ""}(${node.children.map(draw).join("")})`;
}

test.for([
  ["**Yes** [1], *and*[2][3]", "p(strong(Yes) #1, em(and)#2#3)"],
  ["[1, 3] [1-3] [2–3]", "p(#1#3 #1#2#3 #2#3)"],
  ["[9] [1, 9] [3-1] [2026] [1", "p([9] [1, 9] [3-1] [2026] [1)"],
  ["`a[1]` b[1]", "p(code(a[1]) b#1)"],
  ["```go\na[1] < 2\n```", "go{a[1] < 2}"],
  ["```\nstill [1] arriving", "{still [1] arriving}"],
  ["It is [1].\n\n[1]: lease.pdf", "p(It is #1.)p(#1: lease.pdf)"],
  ["# Big\n7. a\n8. b\n   - c", "h3(Big)ol7(li(a)li(bul(li(c))))"],
  ["| a |\n|--:|\n| b [2] |", "table(thead(tr(thright(a)))tbody(tr(tdright(b #2))))"],
  ["one\ntwo &amp; 3 \\* 4", "p(onebr()two & 3 * 4)"],
  ["<b onclick=x>hi</b>", "p(<b onclick=x>hi</b>)"],
  ["[here](https://example.com/?q=é)", "p(here (https://example.com/?q=é))"],
  ["![a chart](//example.com/c.png)", "p(a chart (//example.com/c.png))"],
  ["<https://example.com> [x](javascript:go())", "p(https://example.com [x](javascript:go()))"],
] as const)("%j is read as %j", ([text, want]) => {
  expect(parseMarkdown(text, citations).map(draw).join("")).toBe(want);
});

test("an answer cites each source once, and none from its code", () => {
  const nodes = parseMarkdown("[3] `[2]`\n\n- [1] [3]", citations);
  expect(citedIn(nodes).map(({ number }) => number)).toEqual([1, 3]);
});

test.for(["> ", "- ", "*", "**_", "[", "![[", "`", "|"])(
  "an answer of nothing but %j keeps its last word",
  (mark) => {
    const run = mark.repeat(16_000 / mark.length);
    expect(parseMarkdown(`${run}a${run}\n\n\`\`\`\nend`, citations).map(draw).join("")).toContain("end");
  },
);
