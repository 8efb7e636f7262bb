/** Folders are full of files that nobody means to add, such as .DS_Store and Word's ~$ lock files. */
function isLitter(name: string): boolean {
  return /^(\.|~\$|Thumbs\.db$|desktop\.ini$)/i.test(name);
}

/** The files chosen in a file or folder picker. */
export function pickedFiles(input: HTMLInputElement): File[] {
  return [...(input.files ?? [])].filter(
    (file) => !file.webkitRelativePath.split("/").slice(1).some(isLitter),
  );
}

/** The files of a drop, with folders opened to any depth. Call it before the event's handler returns. */
export async function droppedFiles(drop: DataTransfer): Promise<File[]> {
  const found = [...drop.items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesUnder(entry) : (item.getAsFile() ?? []);
  });
  return (await Promise.all(found)).flat();
}

async function filesUnder(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    return [
      await new Promise<File>((resolve, reject) => {
        (entry as FileSystemFileEntry).file(resolve, reject);
      }),
    ];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: File[] = [];
  for (;;) {
    // A reader gives a folder in parts, of 100 entries in Chromium.
    const part = await new Promise<FileSystemEntry[]>((resolve, reject) => {
      reader.readEntries(resolve, reject);
    });
    if (part.length === 0) return files;
    const below = await Promise.all(part.filter(({ name }) => !isLitter(name)).map(filesUnder));
    files.push(...below.flat());
  }
}
