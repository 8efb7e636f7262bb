import type { Reason } from "bide";
import type { ComponentChildren } from "preact";
import { fileURL } from "../api.ts";
import { type Doc, hasEnded } from "../shapes.ts";
import { localTime, until } from "../state/clock.ts";
import { act, deleteDocument, keepWaiting, stalled } from "../state/documents.ts";
import { report } from "../state/notices.ts";
import { addFiles, dropUpload, type Upload } from "../state/uploads.ts";
import { count, extension, outlook, size } from "../text/format.ts";
import { question } from "./Dialog.tsx";
import { Icon, IconButton } from "./Icon.tsx";

/** How a row stands. It has either progress or an outcome. */
type Standing = { stage: string; note?: string; remedy?: { label: string; run: () => void } } & (
  { progress: number; aside?: string } | { outcome: keyof typeof outcomeIcons }
);

const outcomeIcons = { completed: "check", failed: "alert", stalled: "clock" } as const;

export function DocumentRow({ doc }: { doc: Doc }) {
  const name = doc.original_filename;
  const facts = [
    size(doc.file_size),
    doc.page_count > 0 && count(doc.page_count, "page"),
    doc.status === "processed" && count(doc.chunk_count, "passage"),
    !hasEnded(doc) && doc.stage !== "queued" && doc.stage,
  ];

  function askToDelete() {
    question.value = {
      title: `Delete “${name}”?`,
      detail: "The file and its passages will be deleted for everyone.",
      action: "Delete",
      act: () => deleteDocument(doc.id),
    };
  }

  return (
    <Row
      name={name}
      href={fileURL(doc.id)}
      facts={facts.filter(Boolean).join(" · ")}
      standing={standingOf(doc, stalled.value.get(doc.id))}
    >
      {!hasEnded(doc) && (
        <IconButton icon="close" label={`Cancel ${name}`} onClick={() => report(act(doc.id, "cancel"))} />
      )}
      <IconButton icon="trash" label={`Delete ${name}`} onClick={askToDelete} />
    </Row>
  );
}

function standingOf(doc: Doc, gaveUp: Reason | undefined): Standing {
  if (doc.status === "processed")
    return { outcome: "completed", stage: "Completed", note: doc.warnings.join(" ") };
  if (doc.status === "failed") {
    const remedy = { label: "Retry", run: () => report(act(doc.id, "retry")) };
    const stage = doc.error_code === "canceled" ? "Canceled" : "Failed";
    return { outcome: "failed", stage, note: doc.error_message ?? "The server gave no reason.", remedy };
  }
  if (gaveUp) {
    const [stage, note] =
      gaveUp === "still-running"
        ? ["Timed out", "Nothing has changed for 5 minutes. The server may still be working on it."]
        : [
            "Lost the server",
            "The server stopped answering. It has the file, and may still be working on it.",
          ];
    return { outcome: "stalled", stage, note, remedy: { label: "Keep waiting", run: () => keepWaiting() } };
  }
  const note = doc.waiting_on && `Waiting for ${doc.waiting_on}.`;
  const msLeft = doc.expected_at ? until(localTime(doc.expected_at)) : undefined;
  return { progress: doc.progress, note, ...outlook(doc, msLeft) };
}

export function UploadRow({ upload }: { upload: Upload }) {
  const { file, collection, sent, failure } = upload;
  const retry = { label: "Retry", run: () => addFiles([file], collection) };
  const standing: Standing = failure.value
    ? { outcome: "failed", stage: "Failed", note: failure.value, remedy: retry }
    : { progress: sent.value ?? 0, stage: sent.value === undefined ? "Waiting to upload" : "Uploading…" };
  return (
    <Row name={file.name} facts={size(file.size)} standing={standing}>
      <IconButton
        icon="close"
        label={`${failure.value ? "Dismiss" : "Cancel"} ${file.name}`}
        onClick={() => dropUpload(upload)}
      />
    </Row>
  );
}

interface RowProps {
  name: string;
  href?: string;
  facts: string;
  standing: Standing;
  /** The row's buttons. */
  children: ComponentChildren;
}

function Row({ name, href, facts, standing, children }: RowProps) {
  const { stage, note, remedy } = standing;
  return (
    <li class={"outcome" in standing ? `row ${standing.outcome}` : "row"}>
      <span class="kind" aria-hidden="true">
        {extension(name)}
      </span>
      <div>
        <a class="name" href={href} target="_blank" title={name}>
          <bdi>{name}</bdi>
        </a>
        <p class="faint">{facts}</p>
      </div>
      <div class="state">
        {"outcome" in standing ? (
          <p class="stage">
            <Icon name={outcomeIcons[standing.outcome]} /> {stage}
          </p>
        ) : (
          <>
            <p class="stage">
              {stage} <span class="faint">{standing.aside}</span>
            </p>
            <Bar name={name} progress={standing.progress} />
          </>
        )}
      </div>
      <div class="actions">{children}</div>
      {note && (
        <p class="note">
          {note}
          {remedy && (
            <button aria-label={`${remedy.label}: ${name}`} onClick={remedy.run}>
              {remedy.label}
            </button>
          )}
        </p>
      )}
    </li>
  );
}

function Bar({ name, progress }: { name: string; progress: number }) {
  return (
    <div class="bar" role="progressbar" aria-label={name} aria-valuenow={Math.round(progress * 100)}>
      <div style={{ translate: `${progress * 100 - 100}%` }} />
    </div>
  );
}
