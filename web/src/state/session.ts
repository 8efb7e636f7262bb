import { request } from "../api.ts";
import { access } from "./access.ts";
import { eraseTurns } from "./history.ts";

// Signing in and out both load the page anew, which leaves nothing of the last user in its memory.

const otherTabs = new BroadcastChannel(`bide session ${location.pathname}`);
otherTabs.onmessage = leave;

export async function signIn(token: string): Promise<void> {
  await request("POST", "session", { token });
  location.reload();
}

/** Conversations go first, so that they do even if the server cannot be reached. */
export async function signOut(): Promise<void> {
  await eraseTurns("all").catch(() => undefined); // storage that is forbidden holds none
  await request("DELETE", "session");
  otherTabs.postMessage("signed out");
  leave();
}

function leave() {
  access.value = "signed-out"; // files that wait to be sent can hold the loading up
  location.replace(location.pathname); // the rest of the address may hold a query
}
