import { type Collection, defaultCollection } from "../shapes.ts";
import { collections, deleteCollection } from "../state/collections.ts";
import { announcement, notice } from "../state/notices.ts";
import { collectionId, link, view } from "../state/route.ts";
import { access } from "../state/access.ts";
import { Banner } from "./Banner.tsx";
import { Chat } from "./Chat.tsx";
import { Dialog, question } from "./Dialog.tsx";
import { Documents } from "./Documents.tsx";
import { useDropAnywhere } from "./DropZone.tsx";
import { Icon, IconButton } from "./Icon.tsx";
import { Search } from "./Search.tsx";
import { Sidebar } from "./Sidebar.tsx";
import { SignIn } from "./SignIn.tsx";
import { Stats } from "./Stats.tsx";

const tabs = [
  { name: "documents", label: "Documents", Panel: Documents },
  { name: "search", label: "Search", Panel: Search },
  { name: "ask", label: "Ask", Panel: Chat },
] as const;

export function App() {
  if (access.value === "signed-out") return <SignIn />;
  if (access.value === "unknown") {
    return (
      <main>
        <Banner />
      </main>
    );
  }
  return (
    <div class="frame">
      <Sidebar />
      <main>
        <Banner />
        <Content />
      </main>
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
  if (!collections.value) return <p class="faint">Loading…</p>;
  if (view.value === "stats") {
    return (
      <>
        <h1 tabIndex={-1}>Statistics</h1>
        <Stats />
      </>
    );
  }
  const collection = collections.value.find(({ id }) => id === collectionId.value);
  if (collection) return <CollectionView key={collection.id} collection={collection} />;
  return (
    <div class="empty">
      <h1 tabIndex={-1}>No such collection</h1>
      <p>It may have been deleted. Choose another from the list.</p>
    </div>
  );
}

function CollectionView({ collection }: { collection: Collection }) {
  useDropAnywhere();
  const { Panel } = tabs.find(({ name }) => name === view.value) ?? tabs[0];

  function askToDelete() {
    question.value = {
      title: `Delete “${collection.name}”?`,
      detail: "The collection and all its documents will be deleted for everyone.",
      action: "Delete",
      act: () => deleteCollection(collection.id),
    };
  }

  return (
    <>
      <div>
        <div class="title">
          <h1 dir="auto" tabIndex={-1}>
            {collection.name}
          </h1>
          {collection.id !== defaultCollection && (
            <IconButton icon="trash" label="Delete this collection" onClick={askToDelete} />
          )}
        </div>
        <nav class="tabs" aria-label="Views">
          {tabs.map(({ name, label }) => (
            <a key={name} href={link(name)} aria-current={name === view.value ? "page" : undefined}>
              <Icon name={name} /> {label}
            </a>
          ))}
        </nav>
      </div>
      <Panel />
    </>
  );
}
