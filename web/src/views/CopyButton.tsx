import { useSignal } from "@preact/signals";
import copy from "copy-text-to-clipboard"; // navigator.clipboard exists only on HTTPS and localhost
import { announcement, notify } from "../state/notices.ts";
import { Icon } from "./Icon.tsx";

export function CopyButton({ label, text }: { label: string; text: string }) {
  const copied = useSignal(false);

  function run({ currentTarget }: { currentTarget: HTMLElement }) {
    copied.value = copy(text, { target: currentTarget.parentElement ?? undefined });
    if (copied.value) announcement.value = "Copied";
    else notify("The browser does not let this page copy. Select the text instead.");
    setTimeout(() => (copied.value = false), 2000);
  }

  return (
    <button class="quiet" onClick={run}>
      <Icon name={copied.value ? "check" : "copy"} /> {copied.value ? "Copied" : label}
    </button>
  );
}
