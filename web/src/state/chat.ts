import { computed, effect, untracked } from "@preact/signals";
import { type Attempt, watch } from "bide";
import { explain, isGone, remove, request } from "../api.ts";
import type { Answer } from "../shapes.ts";
import { each } from "./connection.ts";
import { conversations, eraseTurns, saveTurn, type Scope, showTurn, type Turn, turns } from "./history.ts";
import { collectionId, conversationId, go } from "./route.ts";

/** How many earlier turns go with a follow-up. */
const remembered = 5;

/** The turns of the conversation on show. */
export const conversation = computed<Turn[]>(() => conversations.value.get(conversationId.value) ?? []);

export function isUnderWay({ state }: Turn): boolean {
  return state === "asking" || state === "writing";
}

/** Adds a question to the conversation on show. */
export function ask(question: string, scope: Scope): void {
  const id = conversation.value[0]?.conversation ?? newId();
  void send({ conversation: id, collection: collectionId.value, scope, question, askedAt: Date.now() });
  go({ chat: id });
}

/** Asks again, in the place of a turn. */
export function retry(turn: Turn): Promise<void> {
  void send({ ...turn, answer: undefined, failure: undefined });
  return discard([turn]);
}

/** Keeps what has been written. It takes effect on the page even if the server is out of reach. */
export function stop(turn: Turn): void {
  saveTurn({ ...turn, state: "stopped" });
  if (turn.answer) request("POST", `answers/${turn.answer.id}/cancel`).catch(letExpire);
}

export async function deleteConversation(id: string): Promise<void> {
  if (conversationId.value === id) go({ chat: "" });
  await discard(conversations.value.get(id) ?? []);
}

async function discard(unwanted: Turn[]) {
  for (const { answer } of unwanted) if (answer) remove(`answers/${answer.id}`).catch(letExpire);
  await eraseTurns(unwanted.map(({ id }) => id));
}

function letExpire() {
  // The server ends an answer by itself, and keeps it only for a day.
}

async function send(asked: Omit<Turn, "id" | "state">) {
  const { question, scope, askedAt } = asked;
  const earlier = conversations.value.get(asked.conversation)?.filter((turn) => turn.askedAt < askedAt) ?? [];
  const history = earlier
    .filter(({ state }) => state !== "failed")
    .slice(-remembered)
    .flatMap(messagesOf);
  const id = newId();
  saveTurn({ ...asked, id, state: "asking" });
  try {
    const answer = await request<Answer>("POST", "answers/", { question, history, ...scope.filter });
    if (!advance(id, outcomeOf(answer))) remove(`answers/${answer.id}`).catch(letExpire);
  } catch (error) {
    advance(id, { state: "failed", failure: explain(error) });
  }
}

function messagesOf({ question, answer }: Turn) {
  const asked = { role: "user", content: question };
  return answer?.generated && answer.text ? [asked, { role: "assistant", content: answer.text }] : [asked];
}

function outcomeOf(answer: Answer): Partial<Turn> {
  if (answer.status === "processing") return { answer, state: "writing" };
  if (answer.status === "processed") return { answer, state: "complete" };
  if (answer.error_code === "canceled") return { answer, state: "stopped" };
  return { answer, state: "failed", failure: answer.error_message ?? "The answer failed." };
}

/** Changes a turn, and says so, unless it has ended or been deleted meanwhile. */
function advance(id: string, changes: Partial<Turn>): boolean {
  const turn = turns.peek().get(id);
  if (!turn || !isUnderWay(turn)) return false;
  // The text so far need not be stored: after a reload, the server has it.
  (changes.state === turn.state ? showTurn : saveTurn)({ ...turn, ...changes });
  return true;
}

/** From now on follows every answer that is being written, whichever tab or visit asked for it. */
export function followAnswers(): void {
  const following = new Map<string, AbortController>();
  effect(() => {
    for (const [id, done] of following) {
      if (turns.value.get(id)?.state === "writing") continue;
      done.abort();
      following.delete(id);
    }
    for (const { id, state, answer } of turns.value.values()) {
      if (state !== "writing" || !answer || following.has(id)) continue;
      const done = new AbortController();
      following.set(id, done);
      untracked(() => void follow(id, answer.id, done.signal));
    }
  });
}

/** Waits out any outage. The hold is short, so that answers that hang do not use up the browser's connections. */
async function follow(id: string, answerId: string, signal: AbortSignal) {
  const options = { interval: 1000, maxInterval: 5000, hold: 2000, whenHidden: "continue", signal } as const;
  const fail = (error: unknown) => advance(id, { state: "failed", failure: explain(error) });
  const watchOver = (observe: (attempt: Attempt) => void) => (attempt: Attempt) => {
    observe(attempt);
    if (isGone(attempt.error)) fail(attempt.error); // a watcher would take that for a deploy
  };
  await each(
    (observe) => watch<Answer>(`answers/${answerId}`, { ...options, observe: watchOver(observe) }),
    (answer) => advance(id, outcomeOf(answer)),
  ).catch(fail);
}

/** Browsers offer `crypto.randomUUID` only on HTTPS and localhost. */
function newId(): string {
  return crypto.getRandomValues(new BigUint64Array(1)).join();
}
