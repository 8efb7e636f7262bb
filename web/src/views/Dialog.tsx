import { signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { explain } from "../api.ts";

interface Question {
  title: string;
  detail?: string;
  /** The label of a field to fill in. A question without one asks leave to destroy something. */
  field?: string;
  action: string;
  /** Runs on assent. If it fails the dialog stays open, and says why. */
  act: (text: string) => Promise<void> | void;
}

/** Set it to put a question to the user. */
export const question = signal<Question>();

export function Dialog({ title, detail, field, action, act }: Question) {
  const dialog = useRef<HTMLDialogElement>(null);
  const text = useSignal("");
  const failure = useSignal("");
  const busy = useSignal(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit() {
    if (busy.value) return;
    busy.value = true;
    try {
      await act(text.value.trim());
      dialog.current?.close();
    } catch (error) {
      failure.value = explain(error);
    }
    busy.value = false;
  }

  return (
    <dialog ref={dialog} class="card" aria-labelledby="question" onClose={() => (question.value = undefined)}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          void submit();
        }}
      >
        <h2 id="question">{title}</h2>
        {detail && <p>{detail}</p>}
        {field && (
          <label>
            <span>{field}</span>
            <input required onInput={(event) => (text.value = event.currentTarget.value)} />
          </label>
        )}
        {failure.value && (
          <p class="bad" role="alert">
            {failure}
          </p>
        )}
        <div class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class={field ? "primary" : "danger"}>{action}</button>
        </div>
      </form>
    </dialog>
  );
}
