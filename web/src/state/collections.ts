import { batch, signal } from "@preact/signals";
import { watch } from "bide";
import { remove, request } from "../api.ts";
import { type Collection, defaultCollection } from "../shapes.ts";
import { each } from "./connection.ts";
import { go } from "./route.ts";

export const collections = signal<Collection[]>();

/** The counts change with every document that completes, far more often than is worth asking. */
const rest = 500;

function show(all: Collection[]) {
  const rank = ({ id }: Collection) => (id === defaultCollection ? 0 : 1);
  collections.value = all.toSorted((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
}

const without = (id: string) => collections.value?.filter((other) => other.id !== id) ?? [];

export function followCollections(): Promise<void> {
  // Windows that cannot share their requests would soon hold all six of the browser's connections.
  const hold = "locks" in navigator ? undefined : 0;
  return each(
    (observe) => watch<Collection[]>("collections/", { interval: 2000, hold, observe }),
    (all) => {
      show(all);
      return new Promise((resolve) => setTimeout(resolve, rest));
    },
  );
}

export async function createCollection(name: string): Promise<void> {
  const created = await request<Collection>("POST", "collections/", { name });
  show([...without(created.id), created]);
  go({ collection: created.id, view: "documents" });
}

export async function deleteCollection(id: string): Promise<void> {
  await remove(`collections/${encodeURIComponent(id)}`);
  batch(() => {
    go({ collection: defaultCollection, view: "documents" });
    show(without(id));
  });
}
