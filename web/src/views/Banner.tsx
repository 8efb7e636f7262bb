import { until } from "../state/clock.ts";
import { breakdown, offline, setback, tryNow } from "../state/connection.ts";
import { duration } from "../text/format.ts";
import { Icon } from "./Icon.tsx";

const causes = {
  unreachable: "The server cannot be reached.",
  busy: "The server is busy, so this page is backing off.",
};

/** Says when the page is not hearing from the server as it should. */
export function Banner() {
  if (breakdown.value) {
    return (
      <div class="banner">
        <Icon name="alert" />
        <p role="alert">This page is no longer kept up to date. {breakdown}</p>
        <button onClick={() => location.reload()}>Reload</button>
      </div>
    );
  }
  const trouble = offline.value ? undefined : setback.value;
  if (!offline.value && !trouble) return null;
  return (
    <div class="banner">
      <Icon name="clock" />
      <p>
        <span role="alert">
          {trouble ? causes[trouble.kind] : "You are offline. The page will catch up when you are back."}
        </span>{" "}
        {trouble && <Countdown to={trouble.retryAt} />}
      </p>
      <button onClick={tryNow}>Try now</button>
    </div>
  );
}

function Countdown({ to }: { to: number }) {
  const seconds = Math.ceil(until(to) / 1000);
  return <span role="timer">{seconds > 0 ? `Trying again in ${duration(seconds)}.` : "Trying again…"}</span>;
}
