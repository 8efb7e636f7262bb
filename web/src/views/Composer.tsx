import type { TargetedKeyboardEvent } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Collection } from "../shapes.ts";
import { ask, conversation, isUnderWay, stop } from "../state/chat.ts";
import { draft, setDraft } from "../state/drafts.ts";
import type { Scope } from "../state/history.ts";
import { conversationId } from "../state/route.ts";
import { Icon } from "./Icon.tsx";

const everything: Scope = { label: "All collections", filter: {} };

export function scopeOf({ id, name }: Collection): Scope {
  return { label: name, filter: { collection_id: id } };
}

export function isSameScope(a: Scope, b: Scope): boolean {
  return JSON.stringify(a.filter) === JSON.stringify(b.filter);
}

export function Composer({ collection }: { collection: Collection }) {
  const turns = conversation.value;
  const underWay = turns.find(isUnderWay);
  const { text = "", scope = turns.at(-1)?.scope ?? scopeOf(collection), document } = draft.value;
  const scopes = [document ?? [], turns.map((turn) => turn.scope), scopeOf(collection), everything]
    .flat()
    .filter((one, i, all) => all.findIndex((other) => isSameScope(one, other)) === i);

  const field = useRef<HTMLTextAreaElement>(null);
  const id = conversationId.value;
  useLayoutEffect(() => {
    // On a touch screen, the keyboard would come up and cover the conversation.
    if (!matchMedia("(pointer: coarse)").matches) field.current?.focus({ preventScroll: true });
  }, [id, underWay?.id]);

  function submit(event: Event) {
    event.preventDefault();
    if (underWay || text.trim() === "") return;
    setDraft({});
    ask(text.trim(), scope);
  }

  function sendOnEnter(event: TargetedKeyboardEvent<HTMLTextAreaElement>) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  }

  const label = turns.length > 0 ? "Ask a follow-up" : "Ask a question";
  return (
    <div class="composer">
      <form class="prompt card" onSubmit={submit}>
        <div class="field" data-text={text}>
          <textarea
            ref={field}
            aria-label={label}
            placeholder={label}
            dir="auto"
            rows={1}
            enterkeyhint="send"
            value={text}
            onInput={(event) => setDraft({ ...draft.value, text: event.currentTarget.value })}
            onKeyDown={sendOnEnter}
          />
        </div>
        <label class="faint">
          Look in
          <select
            value={scopes.findIndex((other) => isSameScope(other, scope))}
            onChange={(event) =>
              setDraft({ ...draft.value, scope: scopes[event.currentTarget.selectedIndex] })
            }
          >
            {scopes.map(({ label }, i) => (
              <option key={i} value={i}>
                {label}
              </option>
            ))}
          </select>
        </label>
        {underWay ? (
          <button key="stop" type="button" onClick={() => stop(underWay)}>
            <Icon name="stop" /> Stop
          </button>
        ) : (
          <button key="ask" class="primary">
            Ask
          </button>
        )}
      </form>
    </div>
  );
}
