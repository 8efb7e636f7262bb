import { type Signal, signal } from "@preact/signals";
import { watch } from "bide";
import { explain, request } from "../api.ts";
import type { Answer } from "../shapes.ts";
import { each } from "./connection.ts";
import { collectionId } from "./route.ts";

export interface Turn {
  question: string;
  answer: Signal<Answer | undefined>;
  failure: Signal<string>;
}

/** How many earlier turns go with a follow-up. */
const remembered = 5;

const byCollection = signal<ReadonlyMap<string, Turn[]>>(new Map());

/** The conversation with the collection on show. */
export function conversation(): Turn[] {
  return byCollection.value.get(collectionId.value) ?? [];
}

function setConversation(turns: Turn[]) {
  byCollection.value = new Map(byCollection.value).set(collectionId.value, turns);
}

export function startOver(): void {
  setConversation([]);
}

export function isWriting({ answer, failure }: Turn): boolean {
  return !failure.value && (answer.value?.status ?? "processing") === "processing";
}

export async function ask(question: string): Promise<void> {
  const history = conversation().slice(-remembered).flatMap(messagesOf);
  const turn: Turn = { question, answer: signal(), failure: signal("") };
  setConversation([...conversation(), turn]);

  const show = (answer: Answer) => {
    turn.answer.value = answer;
    if (answer.status === "failed") turn.failure.value = answer.error_message ?? "The answer failed.";
  };
  try {
    const started = await request<Answer>("POST", "answers/", {
      question,
      history,
      collection_id: collectionId.value,
    });
    show(started);
    if (!isWriting(turn)) return;
    // Only this tab asked, so there is nothing to share.
    const options = { interval: 1000, maxErrors: 5, patience: 300_000, share: false } as const;
    const until = ({ status }: Answer) => status !== "processing";
    await each((observe) => watch(`answers/${started.id}`, { ...options, until, observe }), show);
  } catch (error) {
    turn.failure.value = explain(error);
  }
}

function messagesOf({ question, answer, failure }: Turn) {
  if (failure.value) return [];
  const asked = { role: "user", content: question };
  return answer.value?.generated ? [asked, { role: "assistant", content: answer.value.text }] : [asked];
}
