import { computed, signal } from "@preact/signals";
import { defaultCollection } from "../shapes.ts";

// Where the user is lives in the address, so that reloading, links and the back button all work.

const views = ["documents", "search", "ask", "stats"] as const;
export type View = (typeof views)[number];

const read = () => new URLSearchParams(location.hash.slice(1));
const address = signal(read());
addEventListener("hashchange", () => (address.value = read()));

export const collectionId = computed(() => address.value.get("collection") ?? defaultCollection);
export const view = computed(() => views.find((v) => v === address.value.get("view")) ?? "documents");
export const query = computed(() => address.value.get("q") ?? "");

export function link(to: View, collection = collectionId.value, q = ""): string {
  return `#${new URLSearchParams({ collection, view: to, ...(q && { q }) }).toString()}`;
}
