import { bulkProgress, runAll } from "../state/bulk.ts";
import type { Item } from "../state/items.ts";
import { filter, select, selected } from "../state/listing.ts";
import { count, number } from "../text/format.ts";
import { question } from "./Dialog.tsx";

const keysOf = (items: Item[]) => items.map(({ key }) => key);

/** The head of the list, which acts on many rows at once. It never acts on a row that a filter hides. */
export function Selection({ shown }: { shown: Item[] }) {
  const ticked = shown.filter(({ key }) => selected.value.has(key));
  const actsOnAll = ticked.length === 0 && filter.value !== "All";
  const chosen = actsOnAll ? shown : ticked;

  function run(doing: string, action: "retry" | "cancel" | "delete") {
    select(keysOf(chosen), false);
    void runAll(
      doing,
      chosen.flatMap((item) => item[action] ?? []),
    );
  }

  function askToDelete() {
    question.value = {
      title: `Delete ${count(chosen.length, "file")}?`,
      detail:
        "They will be deleted for everyone. A file's earlier versions go with the last one that is listed.",
      action: "Delete",
      act: () => run("Deleting", "delete"),
    };
  }

  function offer(verb: string, action: "retry" | "cancel" | "delete", onClick: () => void) {
    const n = chosen.filter((item) => item[action]).length;
    if (n === 0 || bulkProgress.value) return null;
    return (
      <button onClick={onClick}>{`${verb} ${actsOnAll && n === chosen.length ? "all" : number(n)}`}</button>
    );
  }

  return (
    <div class="selection">
      <label>
        <input
          type="checkbox"
          aria-label="Select all"
          checked={ticked.length === shown.length}
          indeterminate={ticked.length > 0 && ticked.length < shown.length}
          onChange={(event) => select(keysOf(shown), event.currentTarget.checked)}
        />
        {bulkProgress.value || (ticked.length > 0 ? `${number(ticked.length)} selected` : "Select all")}
      </label>
      {offer("Retry", "retry", () => run("Retrying", "retry"))}
      {offer("Cancel", "cancel", () => run("Canceling", "cancel"))}
      {offer("Delete", "delete", askToDelete)}
    </div>
  );
}
