import { explain, fileURL } from "../api.ts";
import { type Doc, hasVersions, outcomeOf, pathOf } from "../shapes.ts";
import { act, deleteDocument, loadVersions, versionsOf } from "../state/documents.ts";
import { report } from "../state/notices.ts";
import { date, size } from "../text/format.ts";
import { question } from "./Dialog.tsx";
import { IconButton } from "./Icon.tsx";
import { openPanel, Panel } from "./Panel.tsx";
import { useRequest } from "./useRequest.ts";

export function showVersions(doc: Doc): void {
  openPanel(<Versions key={{}} doc={doc} />);
}

/** Asks leave to delete a document, and says what will go with it. */
export function askToDelete(doc: Doc): void {
  const isLast =
    !doc.replaced_at && versionsOf(doc).every((other) => other.id === doc.id || other.replaced_at);
  const act = () => deleteDocument(doc.id);
  question.value =
    isLast || !doc.path
      ? {
          title: `Delete “${pathOf(doc)}”?`,
          detail: `The file${hasVersions(doc) ? ", its earlier versions" : ""} and its passages will be deleted for everyone.`,
          action: "Delete",
          act,
        }
      : {
          title: `Delete version ${doc.version ?? 1} of “${doc.path}”?`,
          detail: "It will be deleted for everyone. The other versions stay.",
          action: "Delete",
          act,
        };
}

function Versions({ doc }: { doc: Doc }) {
  const { error } = useRequest(() => loadVersions(doc.id));
  const versions = versionsOf(doc);
  const tools = <p class="faint">Only the version in use is searched.</p>;
  return (
    <Panel title={pathOf(doc)} tools={tools}>
      {!!error && <p class="caveat bad">{explain(error)}</p>}
      {versions.length === 0 && <p class="empty">This file has been deleted or moved.</p>}
      <ol class="versions" aria-label="Versions">
        {versions.map((version) => (
          <Version key={version.id} doc={version} />
        ))}
      </ol>
    </Panel>
  );
}

const standings = { completed: "In use", failed: "Failed", canceled: "Canceled", running: "In progress" };

function Version({ doc }: { doc: Doc }) {
  const name = `version ${doc.version ?? 1}`;
  const standing = doc.replaced_at ? undefined : (outcomeOf(doc) ?? "running");
  return (
    <li>
      <div>
        <a href={fileURL(doc.id)} target="_blank">
          Version {doc.version}
        </a>{" "}
        {standing && <span class={`badge ${standing}`}>{standings[standing]}</span>}
        <p class="faint">
          {date(doc.created_at)} · {size(doc.file_size)}
        </p>
      </div>
      {doc.replaced_at && (
        <button aria-label={`Restore ${name}`} onClick={() => report(act(doc.id, "restore"))}>
          Restore
        </button>
      )}
      <IconButton icon="trash" label={`Delete ${name}`} onClick={() => askToDelete(doc)} />
    </li>
  );
}
