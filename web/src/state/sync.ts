import { effect, signal, untracked } from "@preact/signals";
import { type Attempt, follow } from "bide";
import { problemOf, request } from "../api.ts";
import type { DocEvent } from "../shapes.ts";
import { followAnswers } from "./chat.ts";
import { access } from "./access.ts";
import { followCollections } from "./collections.ts";
import { each, load } from "./connection.ts";
import { loadHistory } from "./history.ts";
import { forget, forgetAll, keepWaiting, loadDocuments, remember } from "./documents.ts";
import { report } from "./notices.ts";
import { collectionId } from "./route.ts";

/** Lists are loaded only once the feed has given its cursor, so that no change can fall between. */
const hasCursor = signal(false);

/** Keeps the page in step with the server for as long as it is open. */
export async function sync(): Promise<void> {
  const session = await load<{ token_required: boolean }>("session");
  access.value = session.token_required ? "signed-in" : "open";
  report(request("GET", "health")); // its Date header sets the page's clock

  effect(() => {
    const collection = collectionId.value;
    if (hasCursor.value) untracked(() => report(loadDocuments(collection)));
  });
  await Promise.all([loadHistory().then(followAnswers), followCollections(), followDocuments()]);
}

async function followDocuments(): Promise<never> {
  for (;;) {
    try {
      await followFeed();
    } catch (error) {
      if (problemOf(error)?.status !== 410) throw error;
      hasCursor.value = false;
      forgetAll();
    }
  }
}

function followFeed(): Promise<void> {
  const watchOver = (observe: (attempt: Attempt) => void) => (attempt: Attempt) => {
    observe(attempt);
    if (!attempt.error) keepWaiting("too-many-errors"); // the server is back
  };
  return each(
    (observe) => follow<DocEvent>("documents/feed", { interval: 2000, observe: watchOver(observe) }),
    ({ items }) => {
      for (const { event, document } of items) {
        if (event === "deleted") forget(document.id);
        else remember(document, "feed");
      }
      hasCursor.value = true;
    },
  );
}
