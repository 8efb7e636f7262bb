/**
 * Many controls go with what they act on: Retry, Dismiss, Delete, Try now. The browser would leave the
 * focus nowhere, so this passes it to the same row, a row beside it, the view's field or its heading.
 */
export function keepFocus(): void {
  let held: { control: Element; rows: (Element | null | undefined)[] } | undefined;

  addEventListener("focusin", ({ target }) => {
    if (!(target instanceof Element) || target.closest("dialog")) return; // a dialog returns to its opener
    const row = target.closest("li");
    held = { control: target, rows: [row, row?.nextElementSibling, row?.previousElementSibling] };
  });

  new MutationObserver(() => {
    if (!held || held.control.isConnected || document.activeElement !== document.body) return;
    const heir =
      held.rows.find((row) => row?.isConnected)?.querySelector<HTMLElement>("[href], button") ??
      document.querySelector<HTMLElement>(".prompt :is(input, textarea)") ??
      document.querySelector("h1");
    heir?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
