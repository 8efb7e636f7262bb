import { request } from "../api.ts";

// Both reload the page, which leaves nothing of the last user behind.

export async function signIn(token: string): Promise<void> {
  await request("POST", "session", { token });
  location.reload();
}

export async function signOut(): Promise<void> {
  await request("DELETE", "session");
  location.reload();
}
