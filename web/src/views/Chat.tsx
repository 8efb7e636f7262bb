import { useLayoutEffect, useRef } from "preact/hooks";
import { fileURL } from "../api.ts";
import type { Answer, Citation } from "../shapes.ts";
import { ask, conversation, isWriting, startOver, type Turn } from "../state/chat.ts";
import { linkCitations } from "../text/citations.ts";
import { count } from "../text/format.ts";
import { Icon } from "./Icon.tsx";
import { Passage, Source } from "./Passage.tsx";
import { Prompt } from "./Prompt.tsx";

export function Chat() {
  const turns = conversation();
  return (
    <div class="chat">
      <div class="turns stack" role="log" aria-label="Conversation">
        {turns.length === 0 && (
          <div class="empty">
            <h2>Ask your documents</h2>
            <p>Answers come from this collection, and show where they were found.</p>
          </div>
        )}
        {turns.map((turn, i) => (
          <Exchange key={i} turn={turn} />
        ))}
      </div>
      <div class="composer stack">
        {turns.length > 0 && (
          <button class="quiet" onClick={startOver}>
            <Icon name="plus" /> New conversation
          </button>
        )}
        <Prompt
          label={turns.length > 0 ? "Ask a follow-up" : "Ask a question"}
          action="Ask"
          disabled={turns.some(isWriting)}
          onSubmit={(question) => void ask(question)}
        />
      </div>
    </div>
  );
}

function Exchange({ turn }: { turn: Turn }) {
  const section = useRef<HTMLElement>(null);
  const answer = turn.answer.value;
  const writing = isWriting(turn);
  const parts = linkCitations(answer?.text ?? "", answer?.citations ?? []);

  // Brings the question towards the top as room appears below it, and leaves the reader alone between.
  const hasText = Boolean(answer?.text);
  useLayoutEffect(() => section.current?.scrollIntoView(), [hasText, writing]);

  return (
    <section ref={section} class="turn stack">
      <h2 dir="auto">{turn.question}</h2>
      {(writing || hasText) && (
        <p class="answer" dir="auto" aria-busy={writing}>
          {parts.map((part) => (typeof part === "string" ? part : <Reference citation={part} />))}
        </p>
      )}
      {turn.failure.value && (
        <p class="bad" role="alert">
          {turn.failure}
        </p>
      )}
      {answer && !writing && answer.citations.length > 0 && (
        <Evidence
          answer={answer}
          question={turn.question}
          cited={answer.citations.filter((c) => parts.includes(c))}
        />
      )}
    </section>
  );
}

function Reference({ citation: { number, document_id, document_filename, page } }: { citation: Citation }) {
  const label = `Source ${number}: ${document_filename}${page ? `, page ${page}` : ""}`;
  return (
    <a class="number" href={fileURL(document_id, page)} target="_blank" title={label} aria-label={label}>
      {number}
    </a>
  );
}

function Evidence({ answer, question, cited }: { answer: Answer; question: string; cited: Citation[] }) {
  const passages = (
    <ol class="stack" aria-label="Passages">
      {answer.citations.map((citation) => (
        <Passage key={citation.number} place={citation} content={citation.content} query={question} />
      ))}
    </ol>
  );
  if (!answer.generated) {
    return (
      <>
        <p class="faint">
          These are the best passages, not a written answer. For answers, start the server with{" "}
          <code>--chat-url</code> and <code>--chat-model</code>.
        </p>
        {passages}
      </>
    );
  }
  return (
    <>
      {cited.length > 0 && (
        <ul class="cited" aria-label="Sources">
          {cited.map((citation) => (
            <li key={citation.number} class="card">
              <Source place={citation} />
            </li>
          ))}
        </ul>
      )}
      <details open={cited.length === 0}>
        <summary class="faint">The model read {count(answer.citations.length, "passage")}</summary>
        {passages}
      </details>
    </>
  );
}
