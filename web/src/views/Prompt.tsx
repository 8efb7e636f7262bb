import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";

interface Props {
  label: string;
  action: string;
  /** What the field shows. Without it, the field empties after each submit. */
  initial?: string;
  disabled?: boolean;
  onSubmit: (text: string) => void;
}

/** One field and its button. */
export function Prompt({ label, action, initial, disabled = false, onSubmit }: Props) {
  const text = useSignal(initial ?? "");
  useLayoutEffect(() => {
    text.value = initial ?? "";
  }, [text, initial]);

  return (
    <form
      class="prompt"
      onSubmit={(event) => {
        event.preventDefault();
        const typed = text.value.trim();
        if (typed === "") return;
        if (initial === undefined) text.value = "";
        onSubmit(typed);
      }}
    >
      <input
        aria-label={label}
        placeholder={label}
        value={text.value}
        onInput={(event) => (text.value = event.currentTarget.value)}
      />
      <button class="primary" disabled={disabled}>
        {action}
      </button>
    </form>
  );
}
