import { computed, signal } from "@preact/signals";
import { defaultCollection } from "../shapes.ts";

// Where the user is lives in the address, so that reloading, links and the back button all work.

const views = ["documents", "search", "ask", "stats"] as const;
export type View = (typeof views)[number];

interface Route {
  collection: string;
  view: View;
  /** The search's query. */
  q: string;
  /** The conversation's id, or "" for a new one. */
  chat: string;
}

const hash = signal(location.hash);
addEventListener("hashchange", () => (hash.value = location.hash));

const address = computed(() => new URLSearchParams(hash.value.slice(1)));
export const collectionId = computed(() => address.value.get("collection") ?? defaultCollection);
export const view = computed(() => views.find((v) => v === address.value.get("view")) ?? "documents");
export const query = computed(() => address.value.get("q") ?? "");
export const conversationId = computed(() => address.value.get("chat") ?? "");

/** The address with some parts changed. The rest stay, so each view is as it was left. */
export function link({ collection = collectionId.value, ...changes }: Partial<Route>): string {
  const chat = collection === collectionId.value ? conversationId.value : "";
  const route: Route = { collection, view: view.value, q: query.value, chat, ...changes };
  const parts = Object.entries<string>({ ...route }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts).toString()}`;
}

export function go(changes: Partial<Route>): void {
  location.hash = link(changes);
  hash.value = location.hash; // the event comes only after the next drawing
}

computed(() => `${view.value} ${collectionId.value}`).subscribe(() => scrollTo(0, 0));
