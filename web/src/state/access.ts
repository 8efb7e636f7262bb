import { signal } from "@preact/signals";

/** "open" is a server with no token. Any 401 makes it "signed-out". */
export const access = signal<"unknown" | "open" | "signed-in" | "signed-out">("unknown");
