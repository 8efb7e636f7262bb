// Reads a model's Markdown into a tree. No string of HTML is ever made, and the tree has no place
// for an address, so nothing that a model or a document says can run, load or link to anything.

import markdownIt, { type Token } from "markdown-it";
import type { Citation } from "../shapes.ts";
import { linkCitations } from "./citations.ts";

const tags = [
  "p",
  "h3",
  "blockquote",
  "ul",
  "ol",
  "li",
  "em",
  "strong",
  "s",
  "code",
  "br",
  "hr",
  "table",
  "thead",
  "tbody",
  "tr",
  "th",
  "td",
] as const;

export interface Element {
  tag: (typeof tags)[number];
  children: Node[];
  /** A list's first number. */
  start?: number;
  align?: "center" | "right";
}

export type Node = string | Element | { citation: Citation } | { code: string; language: string };

// With references on, a closing line such as "[1]: lease.pdf" would vanish and make a link of each [1].
const parser = markdownIt({ html: false }).disable("reference");

/** Only a model that is stuck in a loop nests deeper. Its text is shown as it stands. */
const maxDepth = 40;

export function parseMarkdown(text: string, citations: Citation[]): Node[] {
  const tokens = parser.parse(text, {});
  return tokens.some(isTooDeep) ? [{ tag: "p", children: [text] }] : nest(tokens, citations);
}

function isTooDeep({ level, children }: Token): boolean {
  return level > maxDepth || !!children?.some(isTooDeep);
}

/** The citations that a text refers to, in the order of their numbers. */
export function citedIn(nodes: Node[]): Citation[] {
  const under = (node: Node): Citation[] => {
    if (typeof node === "string" || "code" in node) return [];
    return "citation" in node ? [node.citation] : node.children.flatMap(under);
  };
  return [...new Set(nodes.flatMap(under))].sort((a, b) => a.number - b.number);
}

/** Tokens come as a flat list, in which each element opens and closes. */
function nest(tokens: Token[], citations: Citation[]): Node[] {
  const rest = tokens.values();
  const readUntilClosed = (): Node[] => {
    const nodes: Node[][] = [];
    for (let token = rest.next().value; token && token.nesting >= 0; token = rest.next().value) {
      nodes.push(token.nesting > 0 ? branch(token, readUntilClosed()) : leaf(token, citations));
    }
    return nodes.flat();
  };
  return readUntilClosed();
}

function branch(token: Token, children: Node[]): Node[] {
  if (token.type === "link_open")
    return spellOut(children, token.attrGet("href"), token.markup === "autolink");
  // An answer's headings all stand one level below its question.
  const tag = token.type === "heading_open" ? "h3" : tags.find((known) => known === token.tag);
  if (!tag || token.hidden) return children;
  const start = token.attrGet("start");
  const align = (["center", "right"] as const).find(
    (side) => token.attrGet("style") === `text-align:${side}`,
  );
  return [{ tag, children, start: start === null ? undefined : Number(start), align }];
}

function leaf(token: Token, citations: Citation[]): Node[] {
  switch (token.type) {
    case "inline":
      return nest(token.children ?? [], citations);
    case "fence":
    case "code_block":
      return [{ code: token.content.replace(/\n$/, ""), language: /\S*/.exec(token.info.trim())?.[0] ?? "" }];
    case "code_inline":
      return [{ tag: "code", children: [token.content] }];
    case "softbreak":
    case "hardbreak":
      return [{ tag: "br", children: [] }];
    case "hr":
      return [{ tag: "hr", children: [] }];
    case "image":
      return spellOut([token.content], token.attrGet("src"), false);
    default:
      return linkCitations(token.content, citations).map((part) =>
        typeof part === "string" ? part : { citation: part },
      );
  }
}

/** A link is shown with its address, as text. One click on it could carry a passage to a stranger. */
function spellOut(label: Node[], address: string | number | null, isOwnLabel: boolean): Node[] {
  const plain = parser.normalizeLinkText(String(address ?? ""));
  return isOwnLabel || !plain || label[0] === plain ? label : [...label, ` (${plain})`];
}
