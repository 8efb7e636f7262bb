import { useSignal } from "@preact/signals";
import { type Answer, type Citation, sourceOf } from "../shapes.ts";
import { count } from "../text/format.ts";
import { showInContext } from "./Context.tsx";
import { Passage, Reference } from "./Passage.tsx";

/** What an answer rests on. */
export function Evidence({
  answer,
  question,
  cited,
}: {
  answer: Answer;
  question: string;
  cited: Citation[];
}) {
  const isOpen = useSignal(false);
  const passages = (
    <ol class="stack" aria-label="Passages">
      {answer.citations.map((citation) => (
        <Passage key={citation.number} quote={citation} query={question} />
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
  // Small models often cite nothing. What they were given is then all there is to check them by.
  const isUncited = cited.length === 0 && answer.status === "processed";
  return (
    <>
      {isUncited && <p class="faint">The answer cites nothing. Check it against what the model was given:</p>}
      <Sources citations={isUncited ? answer.citations : cited} question={question} />
      <details onToggle={(event) => (isOpen.value = event.currentTarget.open)}>
        <summary class="faint">The model was given {count(answer.citations.length, "passage")}</summary>
        {isOpen.value && passages}
      </details>
    </>
  );
}

/** Names each file once, with the numbers of its passages. */
function Sources({ citations, question }: { citations: Citation[]; question: string }) {
  const inFileOf = ({ document_id }: Citation) => citations.filter((c) => c.document_id === document_id);
  const firsts = citations.filter((citation) => inFileOf(citation)[0] === citation);
  if (firsts.length === 0) return null;
  return (
    <ul class="cited" aria-label="Sources">
      {firsts.map((first) => (
        <li key={first.number} class="card">
          <button class="source" onClick={() => showInContext(first, question)}>
            <bdi class="name">{sourceOf(first)}</bdi>
          </button>
          {inFileOf(first).map((citation) => (
            <Reference key={citation.number} citation={citation} query={question} />
          ))}
        </li>
      ))}
    </ul>
  );
}
