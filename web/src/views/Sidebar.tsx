import type { TargetedMouseEvent } from "preact";
import { defaultCollection } from "../shapes.ts";
import { access } from "../state/access.ts";
import { deleteConversation } from "../state/chat.ts";
import { collections, createCollection } from "../state/collections.ts";
import { conversations, type Turn } from "../state/history.ts";
import { report } from "../state/notices.ts";
import { collectionId, conversationId, link, view } from "../state/route.ts";
import { signOut } from "../state/session.ts";
import { count, number } from "../text/format.ts";
import { question } from "./Dialog.tsx";
import { Brand, Icon, IconButton } from "./Icon.tsx";

/** On a narrow screen the sidebar is a popover, which this opens. */
export function MenuButton() {
  return (
    <button class="quiet menu" popovertarget="sidebar" aria-label="Collections and conversations">
      <Icon name="menu" />
    </button>
  );
}

function closeOnChoice({ target, currentTarget }: TargetedMouseEvent<HTMLElement>) {
  if ((target as Element).closest("a")) currentTarget.togglePopover(false);
}

// A tablet that is turned has room for the column, which an open popover would leave empty.
matchMedia("(width >= 56rem)").addEventListener("change", () => {
  document.getElementById("sidebar")?.togglePopover(false);
});

export function Sidebar() {
  return (
    <header id="sidebar" class="sidebar" popover="auto" onClick={closeOnChoice}>
      <Brand />
      <Collections />
      <Conversations />
      <div>
        <a
          class="entry"
          href={link({ view: "stats" })}
          aria-current={view.value === "stats" ? "page" : undefined}
        >
          <Icon name="stats" /> Statistics
        </a>
        {access.value === "signed-in" && (
          <button class="entry" onClick={askToSignOut}>
            <Icon name="leave" /> Sign out
          </button>
        )}
      </div>
    </header>
  );
}

function askToSignOut() {
  const kept = conversations.value.size;
  if (kept === 0) {
    report(signOut());
    return;
  }
  const detail = `That deletes ${count(kept, "conversation")} from this browser.`;
  question.value = { title: "Sign out?", detail, action: "Sign out", act: signOut };
}

function askForName() {
  question.value = { title: "New collection", field: "Name", action: "Create", act: createCollection };
}

function Collections() {
  const onStats = view.value === "stats";
  return (
    <nav class="collections" aria-label="Collections">
      <button class="entry" onClick={askForName}>
        <Icon name="plus" /> New collection
      </button>
      <ul>
        {collections.value?.map(({ id, name, document_count }) => (
          <li key={id}>
            <a
              class="entry"
              href={link({ collection: id, view: onStats ? "documents" : view.value })}
              aria-current={!onStats && id === collectionId.value ? "true" : undefined}
            >
              <Icon name="folder" />
              <bdi class="label">{name}</bdi>
              {document_count > 0 && (
                <span class="faint" title={`${count(document_count, "document")} ready to search`}>
                  {number(document_count)}
                </span>
              )}
            </a>
          </li>
        ))}
      </ul>
    </nav>
  );
}

function Conversations() {
  return (
    <nav class="conversations" aria-label="Conversations">
      <a class="entry" href={link({ view: "ask", chat: "" })}>
        <Icon name="plus" /> New conversation
      </a>
      <ul>
        {[...conversations.value].map(([id, [first]]) => (
          <Conversation key={id} first={first} />
        ))}
      </ul>
    </nav>
  );
}

function Conversation({ first: { conversation: id, collection, question: title } }: { first: Turn }) {
  const home = collections.value?.some((other) => other.id === collection) ? collection : defaultCollection;

  function askToDelete() {
    question.value = {
      title: "Delete this conversation?",
      detail: `It began with “${title.length > 120 ? `${title.slice(0, 120)}…` : title}”`,
      action: "Delete",
      act: () => deleteConversation(id),
    };
  }

  return (
    <li>
      <a
        class="entry"
        href={link({ collection: home, view: "ask", chat: id })}
        title={title}
        aria-current={view.value === "ask" && id === conversationId.value ? "page" : undefined}
      >
        <bdi class="label">{title}</bdi>
      </a>
      <IconButton icon="trash" label={`Delete the conversation “${title}”`} onClick={askToDelete} />
    </li>
  );
}
