import type { Reason } from "bide";
import type { ComponentChildren } from "preact";
import { fileURL } from "../api.ts";
import { type Doc, hasEnded, hasVersions, outcomeOf, pathOf } from "../shapes.ts";
import { localTime, until } from "../state/clock.ts";
import { isCutOff } from "../state/connection.ts";
import { act, keepWaiting, stalled } from "../state/documents.ts";
import { askDocument } from "../state/drafts.ts";
import { select, selected } from "../state/listing.ts";
import { report } from "../state/notices.ts";
import { dropUpload, retryUpload, type Upload } from "../state/uploads.ts";
import { count, date, extension, outlook, size } from "../text/format.ts";
import { Icon, IconButton } from "./Icon.tsx";
import { askToDelete, showVersions } from "./Versions.tsx";

/** How a row stands. It has either progress or an outcome. */
type Standing = { stage: string; note?: string; remedy?: { label: string; run: () => void } } & (
  { progress: number; aside?: string } | { outcome: keyof typeof outcomeIcons }
);

const outcomeIcons = { completed: "check", failed: "alert", canceled: "stop", stalled: "clock" } as const;

export function DocumentRow({ doc }: { doc: Doc }) {
  const path = pathOf(doc);
  const facts = [
    date(doc.created_at),
    hasVersions(doc) && `version ${doc.version ?? 1}`,
    size(doc.file_size),
    doc.page_count > 0 && count(doc.page_count, "page"),
    !hasEnded(doc) && doc.stage !== "queued" && doc.stage,
  ];
  return (
    <Row
      id={doc.id}
      path={path}
      href={fileURL(doc.id)}
      facts={facts.filter(Boolean).join(" · ")}
      standing={standingOf(doc, stalled.value.get(doc.id))}
    >
      {hasVersions(doc) && (
        <IconButton icon="versions" label={`Versions of ${path}`} onClick={() => showVersions(doc)} />
      )}
      {doc.status === "processed" && (
        <IconButton icon="ask" label={`Ask about ${path}`} onClick={() => askDocument(doc)} />
      )}
      {!hasEnded(doc) && (
        <IconButton icon="close" label={`Cancel ${path}`} onClick={() => report(act(doc.id, "cancel"))} />
      )}
      <IconButton icon="trash" label={`Delete ${path}`} onClick={() => askToDelete(doc)} />
    </Row>
  );
}

function standingOf(doc: Doc, gaveUp: Reason | undefined): Standing {
  const outcome = outcomeOf(doc);
  if (outcome === "completed") return { outcome, stage: "Completed", note: doc.warnings.join(" ") };
  if (outcome) {
    const remedy = { label: "Retry", run: () => report(act(doc.id, "retry")) };
    const stage = outcome === "canceled" ? "Canceled" : "Failed";
    return { outcome, stage, note: doc.error_message ?? "The server gave no reason.", remedy };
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
  const { progress } = doc;
  if (isCutOff.value) return { progress, stage: "Waiting for the server" };
  if (doc.waiting_on) return { progress, stage: "Waiting", note: `Waiting for ${doc.waiting_on}.` };
  if (isSlowToOpen(doc)) {
    const note = "The first PDF after a start waits for the server's PDF reader to load. Scans are slow too.";
    return { progress, stage: "Opening…", note };
  }
  return { progress, ...outlook(doc, doc.expected_at ? until(localTime(doc.expected_at)) : undefined) };
}

/** Most PDFs show progress well within this time, and need no explaining. */
const usualOpening = 1500;

function isSlowToOpen({ stage, progress, original_filename, updated_at }: Doc): boolean {
  // The server knows a file's type only once it has opened it.
  const isOpening = stage === "extracting" && progress === 0 && /\.pdf$/i.test(original_filename);
  return isOpening && until(localTime(updated_at) + usualOpening) < 0;
}

export function UploadRow({ upload }: { upload: Upload }) {
  const { key, path, file, failure } = upload;
  return (
    <Row id={key} path={path} facts={size(file.size)} standing={standingOfUpload(upload)}>
      <IconButton
        icon="close"
        label={`${failure.value ? "Dismiss" : "Cancel"} ${path}`}
        onClick={() => dropUpload(upload)}
      />
    </Row>
  );
}

function standingOfUpload(upload: Upload): Standing {
  const failure = upload.failure.value;
  if (failure) {
    const remedy = failure.canRetry ? { label: "Retry", run: () => retryUpload(upload) } : undefined;
    return { outcome: "failed", stage: "Failed", note: failure.message, remedy };
  }
  const sent = upload.sent.value;
  if (isCutOff.value && !sent) return { progress: 0, stage: "Waiting for the server" };
  return { progress: sent ?? 0, stage: sent === undefined ? "Waiting to upload" : "Uploading…" };
}

interface RowProps {
  id: string;
  path: string;
  href?: string;
  facts: string;
  standing: Standing;
  /** The row's buttons. */
  children: ComponentChildren;
}

function Row({ id, path, href, facts, standing, children }: RowProps) {
  const { stage, note, remedy } = standing;
  const nameStart = path.lastIndexOf("/") + 1;
  return (
    <li class={"outcome" in standing ? `row ${standing.outcome}` : "row"}>
      <label class="tick">
        <input
          type="checkbox"
          aria-label={`Select ${path}`}
          checked={selected.value.has(id)}
          onChange={(event) => select([id], event.currentTarget.checked)}
        />
        <span class="kind" aria-hidden="true">
          {extension(path)}
        </span>
      </label>
      <div>
        <a class="name" href={href} target="_blank">
          <bdi class="folder">{path.slice(0, nameStart)}</bdi>
          <wbr />
          <bdi>{path.slice(nameStart)}</bdi>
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
            <Bar name={path} progress={standing.progress} />
          </>
        )}
      </div>
      <div class="actions">{children}</div>
      {note && (
        <p class="caveat note">
          {note}
          {remedy && (
            <button aria-label={`${remedy.label}: ${path}`} onClick={remedy.run}>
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
