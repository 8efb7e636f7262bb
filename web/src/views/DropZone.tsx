import { useEffect, useRef } from "preact/hooks";
import { droppedFiles, pickedFiles } from "../dropped.ts";
import { report } from "../state/notices.ts";
import { collectionId, go } from "../state/route.ts";
import { addFiles } from "../state/uploads.ts";
import { Icon } from "./Icon.tsx";

/** Makes the whole window take dropped files, for the collection on show. */
export function useDropAnywhere(): void {
  useEffect(() => {
    const done = new AbortController();
    const on = (type: "dragover" | "dragleave" | "drop", handle: (drop: DataTransfer) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dragging", type === "dragover" || event.relatedTarget !== null);
        handle(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: done.signal });
    };
    on("dragover", (drop) => (drop.dropEffect = "copy"));
    on("dragleave", () => undefined);
    on("drop", (drop) => {
      const collection = collectionId.value;
      go({ view: "documents" });
      report(
        droppedFiles(drop).then((files) => {
          addFiles(files, collection);
        }),
      );
    });
    return () => {
      done.abort();
    };
  }, []);
}

export function DropZone({ roomy }: { roomy: boolean }) {
  return (
    <div class={roomy ? "drop roomy" : "drop"}>
      <Icon name="upload" />
      <div class="words">
        <h2>Drop files or a folder here</h2>
        <p class="faint">PDF, Word, PowerPoint, Excel, EPUB, HTML, Markdown, CSV and text</p>
      </div>
      <div class="buttons">
        <Picker folder={false} />
        <Picker folder />
      </div>
    </div>
  );
}

function Picker({ folder }: { folder: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button class={folder ? undefined : "primary"} onClick={() => input.current?.click()}>
        {folder ? "Choose a folder" : "Choose files"}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        multiple
        {...{ webkitdirectory: folder }}
        onChange={({ currentTarget }) => {
          addFiles(pickedFiles(currentTarget), collectionId.value);
          currentTarget.value = ""; // or choosing the same file again would go unnoticed
        }}
      />
    </>
  );
}
