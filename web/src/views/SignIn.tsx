import { useSignal } from "@preact/signals";
import { signIn } from "../state/session.ts";
import { explain } from "../api.ts";
import { Brand } from "./Icon.tsx";

export function SignIn() {
  const token = useSignal("");
  const failure = useSignal("");
  return (
    <main class="sign-in">
      <Brand />
      <form
        class="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn(token.value.trim()).catch((error: unknown) => (failure.value = explain(error)));
        }}
      >
        <h1>Sign in</h1>
        <label>
          <span>Access token</span>
          <input
            type="password"
            autocomplete="current-password"
            autofocus
            required
            onInput={(event) => (token.value = event.currentTarget.value)}
          />
        </label>
        <p class="faint">
          Whoever runs this server set it with <code>--token</code>.
        </p>
        {failure.value && (
          <p class="bad" role="alert">
            {failure}
          </p>
        )}
        <button class="primary">Sign in</button>
      </form>
    </main>
  );
}
