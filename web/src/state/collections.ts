import { signal } from "@preact/signals";
import { request } from "../api.ts";
import { type Collection, defaultCollection } from "../shapes.ts";
import { load } from "./connection.ts";
import { report } from "./notices.ts";
import { link } from "./route.ts";

export const collections = signal<Collection[]>();

export async function loadCollections(): Promise<void> {
  const rank = ({ id }: Collection) => (id === defaultCollection ? 0 : 1);
  const all = await load<Collection[]>("collections/");
  collections.value = all.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
}

let reloading: "no" | "once" | "again" = "no";

/** Loads the collections again, at most once a second however often it is called. */
export function collectionsChanged(): void {
  if (document.hidden) return; // they are loaded again when the tab is shown
  const idle = reloading === "no";
  reloading = idle ? "once" : "again";
  if (!idle) return;
  const rest = () =>
    setTimeout(() => {
      const again = reloading === "again";
      reloading = "no";
      if (again) collectionsChanged();
    }, 1000);
  report(loadCollections().finally(rest));
}

export async function createCollection(name: string): Promise<void> {
  const created = await request<Collection>("POST", "collections/", { name });
  await loadCollections();
  location.hash = link("documents", created.id);
}

export async function deleteCollection(id: string): Promise<void> {
  await request("DELETE", `collections/${encodeURIComponent(id)}`);
  location.hash = link("documents", defaultCollection);
  await loadCollections();
}
