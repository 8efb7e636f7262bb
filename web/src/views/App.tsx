import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { type Collection, defaultCollection } from "../shapes.ts";
import { access } from "../state/access.ts";
import { collections, deleteCollection } from "../state/collections.ts";
import { announcement, notice } from "../state/notices.ts";
import { collectionId, link, view } from "../state/route.ts";
import { Banner } from "./Banner.tsx";
import { Chat } from "./Chat.tsx";
import { Dialog, question } from "./Dialog.tsx";
import { Documents } from "./Documents.tsx";
import { useDropAnywhere } from "./DropZone.tsx";
import { Icon, IconButton } from "./Icon.tsx";
import { panel } from "./Panel.tsx";
import { Search } from "./Search.tsx";
import { MenuButton, Sidebar } from "./Sidebar.tsx";
import { SignIn } from "./SignIn.tsx";
import { Stats } from "./Stats.tsx";

const tabs = [
  { name: "documents", label: "Documents", Body: Documents },
  { name: "search", label: "Search", Body: Search },
  { name: "ask", label: "Ask", Body: Chat },
] as const;

export function App() {
  if (access.value === "signed-out") return <SignIn />;
  if (access.value === "unknown") {
    return (
      <main class="view">
        <Banner />
      </main>
    );
  }
  return (
    <div class="frame">
      <Sidebar />
      <Content />
      {panel.value}
      {question.value && <Dialog {...question.value} />}
      <div role="status">
        {notice.value && (
          <div class="notice card">
            {notice}
            <IconButton icon="close" label="Dismiss" onClick={() => (notice.value = "")} />
          </div>
        )}
        <p class="spoken">{announcement}</p>
      </div>
    </div>
  );
}

function Content() {
  if (!collections.value) return <Main title="Loading…" />;
  if (view.value === "stats") {
    return (
      <Main title="Statistics">
        <Stats />
      </Main>
    );
  }
  const collection = collections.value.find(({ id }) => id === collectionId.value);
  if (collection) return <CollectionView key={collection.id} collection={collection} />;
  return (
    <Main title="No such collection">
      <p class="empty">It may have been deleted. Choose another from the list.</p>
    </Main>
  );
}

function Main({
  title,
  tools,
  children,
}: {
  title: string;
  tools?: ComponentChildren;
  children?: ComponentChildren;
}) {
  // Never a conversation's title: the browser's history would keep that after signing out.
  useEffect(() => {
    document.title = `${title} · bide`;
  }, [title]);
  return (
    <main>
      <div class="top">
        <div class="title">
          <MenuButton />
          <h1 dir="auto" tabIndex={-1} title={title}>
            {title}
          </h1>
          {tools}
        </div>
        <Banner />
      </div>
      <div class="view">{children}</div>
    </main>
  );
}

function CollectionView({ collection }: { collection: Collection }) {
  useDropAnywhere();
  const { Body } = tabs.find(({ name }) => name === view.value) ?? tabs[0];

  function askToDelete() {
    question.value = {
      title: `Delete “${collection.name}”?`,
      detail: "The collection and all its documents will be deleted for everyone.",
      action: "Delete",
      act: () => deleteCollection(collection.id),
    };
  }

  const tools = (
    <>
      {/* Beside a conversation, it would pass for a way to delete that. */}
      {collection.id !== defaultCollection && view.value === "documents" && (
        <IconButton icon="trash" label="Delete this collection" onClick={askToDelete} />
      )}
      <nav class="tabs" aria-label="Views">
        {tabs.map(({ name, label }) => (
          <a key={name} href={link({ view: name })} aria-current={name === view.value ? "page" : undefined}>
            <Icon name={name} /> {label}
          </a>
        ))}
      </nav>
    </>
  );
  return (
    <Main title={collection.name} tools={tools}>
      <Body collection={collection} />
    </Main>
  );
}
