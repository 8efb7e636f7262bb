import { collections, createCollection } from "../state/collections.ts";
import { report } from "../state/notices.ts";
import { collectionId, link, view } from "../state/route.ts";
import { access } from "../state/access.ts";
import { signOut } from "../state/session.ts";
import { count, number } from "../text/format.ts";
import { question } from "./Dialog.tsx";
import { Brand, Icon } from "./Icon.tsx";

export function Sidebar() {
  const onStats = view.value === "stats";
  return (
    <header class="sidebar">
      <Brand />
      <nav aria-label="Collections">
        {collections.value?.map(({ id, name, document_count }) => (
          <a
            key={id}
            class="entry"
            href={link(onStats ? "documents" : view.value, id)}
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
        ))}
        <button
          class="entry"
          onClick={() => {
            question.value = {
              title: "New collection",
              field: "Name",
              action: "Create",
              act: createCollection,
            };
          }}
        >
          <Icon name="plus" /> New collection
        </button>
      </nav>
      <div class="tools">
        <a class="entry" href={link("stats")} aria-current={onStats ? "page" : undefined}>
          <Icon name="stats" /> Statistics
        </a>
        {access.value === "signed-in" && (
          <button
            class="entry"
            onClick={() => {
              report(signOut());
            }}
          >
            <Icon name="leave" /> Sign out
          </button>
        )}
      </div>
    </header>
  );
}
