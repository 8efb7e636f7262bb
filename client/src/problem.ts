import { readHint } from "./hint.ts";

interface Members {
  code?: unknown;
  detail?: unknown;
  message?: unknown;
  title?: unknown;
  error?: Members;
}

/** An error reply of any server. It is the `cause` of a `PollError` that such a reply brought about. */
export class Problem extends Error {
  override name = "Problem";
  declare readonly status: number;
  /** The server's stable name for the error, if it gave one. */
  declare readonly code: string | undefined;
  /** The reply's hint, or 0. */
  declare readonly retryAfter: number;
  /** The reply's body: its JSON, or else its text. */
  declare readonly body: unknown;

  constructor({ status, headers }: Pick<Response, "status" | "headers">, body: unknown) {
    const { code, detail, message, title, error } = (body ?? {}) as Members;
    // A proxy's page of HTML would say no more than its status.
    const text = isText(body) && /^\s*[^\s<].{0,299}/.exec(body)?.[0];
    super(
      [detail, requestFaults(body), message, error?.message, error, title, text].find(isText) ??
        `HTTP ${status}`,
    );
    this.status = status;
    this.code = [code, error?.code].find(isText);
    this.retryAfter = readHint(headers);
    this.body = body;
  }
}

/** Returns the words of a report on a malformed request, as Pydantic writes one, or "". */
export function requestFaults(body: unknown): string {
  const faults = [(body as Members | null)?.detail].flat() as ({ loc?: unknown; msg?: string } | null)[];
  return faults
    .flatMap((fault) => (Array.isArray(fault?.loc) ? `${fault.loc.at(-1)}: ${fault.msg}` : []))
    .join("; ");
}

function isText(member: unknown): member is string {
  return typeof member === "string" && member !== "";
}
