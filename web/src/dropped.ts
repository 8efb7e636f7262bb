/** A file, with its path from the name of the folder that was chosen. A lone file has only its name. */
export interface Chosen {
  file: File;
  path: string;
}

/** Folders are full of files that nobody means to add, such as .DS_Store and Word's ~$ lock files. */
function isJunk(name: string): boolean {
  return /^(\.|~\$|Thumbs\.db$|desktop\.ini$)/i.test(name);
}

/** The files chosen in a file or folder picker. */
export function pickedFiles(input: HTMLInputElement): Chosen[] {
  return [...(input.files ?? [])]
    .map((file) => ({ file, path: file.webkitRelativePath || file.name }))
    .filter(({ path }) => !path.split("/").slice(1).some(isJunk));
}

/** The files of a drop, with folders opened to any depth. Call it before the event's handler returns. */
export async function droppedFiles(drop: DataTransfer): Promise<Chosen[]> {
  const found = [...drop.items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) return filesUnder(entry);
    const file = item.getAsFile();
    return file ? { file, path: file.name } : [];
  });
  return (await Promise.all(found)).flat();
}

async function filesUnder(entry: FileSystemEntry): Promise<Chosen[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => {
      (entry as FileSystemFileEntry).file(resolve, reject);
    });
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: Chosen[] = [];
  for (;;) {
    // A reader gives a folder in parts, of 100 entries in Chromium.
    const part = await new Promise<FileSystemEntry[]>((resolve, reject) => {
      reader.readEntries(resolve, reject);
    });
    if (part.length === 0) return files;
    const below = await Promise.all(part.filter(({ name }) => !isJunk(name)).map(filesUnder));
    files.push(...below.flat());
  }
}
