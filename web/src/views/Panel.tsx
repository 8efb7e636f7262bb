import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "./Icon.tsx";

/** Set it to show a `Panel` beside the view. */
export const panel = signal<VNode>();

let opener: Element | null = null;

export function openPanel(content: VNode): void {
  opener = document.activeElement;
  panel.value = content;
}

function close() {
  panel.value = undefined;
  if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
}

addEventListener("hashchange", () => (panel.value = undefined));
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && panel.value && !document.querySelector(":modal, :popover-open")) close();
});

export function Panel({
  title,
  tools,
  children,
}: {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    opener?.scrollIntoView({ block: "nearest" }); // the panel has taken some of its room
    heading.current?.focus({ preventScroll: true });
  }, []);
  return (
    <aside class="panel" aria-labelledby="panel-title">
      <div class="head">
        <h2 id="panel-title" ref={heading} tabIndex={-1}>
          <bdi>{title}</bdi>
        </h2>
        <IconButton icon="close" label="Close" onClick={close} />
        {tools}
      </div>
      <div class="body" tabIndex={0}>
        {children}
      </div>
    </aside>
  );
}
