import { render } from "preact";
import { problemOf } from "./api.ts";
import { breakdown } from "./state/connection.ts";
import { sync } from "./state/sync.ts";
import { keepFocus } from "./focus.ts";
import { App } from "./views/App.tsx";

render(<App />, document.getElementById("page") as HTMLElement);

sync().catch((error: unknown) => (breakdown.value = problemOf(error)?.message ?? String(error)));
keepFocus();
