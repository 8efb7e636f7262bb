import { type ComponentChild, createElement } from "preact";
import type { Node } from "../text/markdown.ts";
import { CopyButton } from "./CopyButton.tsx";
import { Reference } from "./Passage.tsx";

/** Draws an answer. The words of `query` are marked in the passages that its citations open. */
export function Markdown({ nodes, query }: { nodes: Node[]; query: string }) {
  function draw(node: Node): ComponentChild {
    if (typeof node === "string") return node;
    if ("code" in node) return <CodeBlock {...node} />;
    if ("citation" in node) return <Reference citation={node.citation} query={query} />;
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
