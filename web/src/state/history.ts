// Conversations are kept in the browser, a turn to a record, so that two tabs never overwrite each other's.

import { computed, signal } from "@preact/signals";
import { clear, createStore, delMany, set, values } from "idb-keyval";
import type { Answer } from "../shapes.ts";
import { notify, report } from "./notices.ts";

/** The documents that a question is put to. */
export interface Scope {
  label: string;
  filter: { collection_id?: string; path?: string; document_ids?: string[] };
}

/** A question and its answer. */
export interface Turn {
  id: string;
  conversation: string;
  /** The collection that was on show. */
  collection: string;
  scope: Scope;
  question: string;
  askedAt: number;
  state: "asking" | "writing" | "complete" | "stopped" | "failed";
  answer?: Answer;
  failure?: string;
}

type Change = { saved: Turn } | { erased: string[] | "all" };

/** Services behind one proxy share an origin, and must not share conversations. */
const name = `bide conversations ${location.pathname}`;
const store = createStore(name, "turns");
const otherTabs = new BroadcastChannel(name);

export const turns = signal<ReadonlyMap<string, Turn>>(new Map());
export const isHistoryLoaded = signal(false);

/** The turns of each conversation in order, by its id. The conversation that was used last comes first. */
export const conversations = computed(() => {
  const byId = new Map<string, [Turn, ...Turn[]]>();
  for (const turn of [...turns.value.values()].sort((a, b) => b.askedAt - a.askedAt)) {
    byId.set(turn.conversation, [turn, ...(byId.get(turn.conversation) ?? [])]);
  }
  return byId;
});

export async function loadHistory(): Promise<void> {
  const stored = await values<Turn>(store).catch(() => []); // the first save will say what is wrong
  const failure = "The page was closed before the server had taken the question.";
  const resumed = stored.map((turn): Turn =>
    turn.state === "asking" ? { ...turn, state: "failed", failure } : turn,
  );
  turns.value = new Map([...resumed.map((turn) => [turn.id, turn] as const), ...turns.value]);
  isHistoryLoaded.value = true;
}

/** Changes a turn on the screen alone. */
export function showTurn(turn: Turn): void {
  turns.value = new Map(turns.peek()).set(turn.id, turn);
}

export function saveTurn(turn: Turn): void {
  showTurn(turn);
  otherTabs.postMessage({ saved: turn } satisfies Change);
  set(turn.id, turn, store).catch(() => {
    notify("The browser's storage is full or forbidden, so this conversation will not outlast a reload.");
  });
}

export function eraseTurns(ids: string[] | "all"): Promise<void> {
  otherTabs.postMessage({ erased: ids } satisfies Change);
  return erase(ids);
}

/** Every tab erases for itself, in case it saved one of the turns before it heard. */
async function erase(ids: string[] | "all") {
  turns.value = new Map(ids === "all" ? [] : [...turns.peek()].filter(([id]) => !ids.includes(id)));
  await (ids === "all" ? clear(store) : delMany(ids, store));
}

otherTabs.onmessage = ({ data }: MessageEvent<Change>) => {
  if ("saved" in data) showTurn(data.saved);
  else report(erase(data.erased));
};
