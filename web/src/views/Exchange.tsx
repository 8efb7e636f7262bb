import { useMemo } from "preact/hooks";
import type { Citation } from "../shapes.ts";
import { isUnderWay, retry } from "../state/chat.ts";
import { isCutOff } from "../state/connection.ts";
import type { Turn } from "../state/history.ts";
import { report } from "../state/notices.ts";
import { count, date, place } from "../text/format.ts";
import { citedIn, parseMarkdown } from "../text/markdown.ts";
import { CopyButton } from "./CopyButton.tsx";
import { Evidence } from "./Evidence.tsx";
import { Icon } from "./Icon.tsx";
import { Markdown } from "./Markdown.tsx";
import { Doubts } from "./Passage.tsx";

interface Props {
  turn: Turn;
  /** Whether to say which documents the question was put to. */
  showsScope: boolean;
  canRetry: boolean;
}

/** A question and its answer. While one answer grows, the hundreds before it are not drawn again. */
export function Exchange({ turn, showsScope, canRetry }: Props) {
  return useMemo(() => <Drawing {...{ turn, showsScope, canRetry }} />, [turn, showsScope, canRetry]);
}

function Drawing({ turn, showsScope, canRetry }: Props) {
  const { question, answer, state, failure } = turn;
  const nodes = useMemo(() => (answer ? parseMarkdown(answer.text, answer.citations) : []), [answer]);
  const cited = citedIn(nodes);
  const busy = isUnderWay(turn);
  const hasPassages = !!answer?.citations.length;

  return (
    <section class="turn stack">
      <div class="asked">
        <h2 dir="auto" title={date(turn.askedAt)}>
          {question}
        </h2>
        {showsScope && (
          <p class="faint">
            in <bdi>{turn.scope.label}</bdi>
          </p>
        )}
      </div>
      {answer && (
        <Doubts
          of={{ ...answer, weak: answer.weak && hasPassages }}
          ifWeak="Weak match: the documents may not cover this. Check the passages before you rely on it."
        />
      )}
      {nodes.length > 0 && (
        <div class="answer" dir="auto" aria-busy={busy}>
          <Markdown nodes={nodes} query={question} />
        </div>
      )}
      {busy && <p class="activity faint">{activityOf(turn)}</p>}
      {state === "stopped" && <p class="faint">Stopped before the end.</p>}
      {failure && (
        <p class="caveat bad" role="alert">
          <Icon name="alert" /> {answer?.text && "This answer is incomplete. "}
          {failure}
        </p>
      )}
      {!busy && hasPassages && <Evidence answer={answer} question={question} cited={cited} />}
      {!busy && (
        <div class="tools">
          {answer?.generated && answer.text && (
            <CopyButton label="Copy" text={withSources(answer.text, cited)} />
          )}
          {canRetry && (
            <button class="quiet" onClick={() => report(retry(turn))}>
              <Icon name="retry" /> Retry
            </button>
          )}
        </div>
      )}
    </section>
  );
}

function activityOf({ answer }: Turn): string {
  if (!answer) return "Searching…";
  if (isCutOff.value) return "Waiting for the connection. The answer will go on from here.";
  if (answer.thinking) return "Thinking…";
  return answer.text ? "Writing…" : `Reading ${count(answer.citations.length, "passage")}…`;
}

function withSources(text: string, cited: Citation[]): string {
  return `${text.trim()}\n\n${cited.map((c) => `[${c.number}] ${place(c)}`).join("\n")}`.trim();
}
