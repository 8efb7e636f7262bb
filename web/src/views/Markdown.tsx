import { type ComponentChild, createElement } from "preact";
import type { Node } from "../text/markdown.ts";
import { CopyButton } from "./CopyButton.tsx";
import { Reference } from "./Passage.tsx";

/** Draws an answer. The words of `query` are marked in the passages that its citations open. */
export function Markdown({ nodes, query }: { nodes: Node[]; query: string }) {
  function draw(node: Node, i: number, siblings: Node[]): ComponentChild {
    // With no space before it, a citation never wraps to a line of its own.
    if (typeof node === "string") return isCitation(siblings[i + 1]) ? node.trimEnd() : node;
    if ("code" in node) return <CodeBlock {...node} />;
    if ("citation" in node)
      return (
        <span class="joined">
          <Reference citation={node.citation} query={query} />
        </span>
      );
    const { tag, start, align, children } = node;
    const element = createElement(tag, { start, class: align }, ...children.map(draw));
    return tag === "table" ? (
      <div class="wide" tabIndex={0}>
        {element}
      </div>
    ) : (
      element
    );
  }
  return nodes.map(draw);
}

function isCitation(node: Node | undefined): boolean {
  return typeof node === "object" && "citation" in node;
}

function CodeBlock({ code, language }: { code: string; language: string }) {
  return (
    <div class="code card" dir="ltr">
      <div class="head faint">
        <span>{language}</span>
        <CopyButton label="Copy code" text={code} />
      </div>
      <pre class="wide" tabIndex={0}>
        <code>{code}</code>
      </pre>
    </div>
  );
}
