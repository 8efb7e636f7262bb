import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { watch } from "bide";
import type { Figure, Stats as Figures } from "../shapes.ts";
import { each } from "../state/connection.ts";
import { report } from "../state/notices.ts";
import { duration, number, percent } from "../text/format.ts";

function show(figure: Figure, format: (n: number) => string): string {
  return figure === null ? "–" : format(figure);
}

function useStats(): Figures | undefined {
  const stats = useSignal<Figures>();
  useEffect(() => {
    const done = new AbortController();
    const options = { interval: 5000, hold: 0, signal: done.signal };
    report(
      each(
        (observe) => watch<Figures>("stats", { ...options, observe }),
        (latest) => (stats.value = latest),
      ),
    );
    return () => done.abort();
  }, [stats]);
  return stats.value;
}

export function Stats() {
  const stats = useStats();
  if (!stats) return <p class="faint">Loading…</p>;
  const { documents, processing, polls, advice } = stats;
  return (
    <div class="stack">
      {advice.length > 0 && (
        <section class="advice">
          <h2>Advice</h2>
          <ul>
            {advice.map((line) => (
              <li key={line}>{line}</li>
            ))}
          </ul>
        </section>
      )}

      <h2>Documents</h2>
      <dl class="figures">
        <Tile name="Queued" value={number(documents.queued)} />
        <Tile name="Processing" value={number(documents.processing)} />
        <Tile name="Stuck" value={number(documents.stuck)} />
        <Tile name="Completed" value={number(documents.processed)} />
        <Tile name="Failed or canceled" value={number(documents.failed)} />
      </dl>

      <h2>Processing</h2>
      <dl class="figures">
        <Tile name="Mean time" value={show(processing.mean_s, duration)} note="from upload to searchable" />
        <Tile name="95th percentile" value={show(processing.p95_s, duration)} note="19 in 20 are sooner" />
        <Tile name="Timeout rate" value={show(processing.timeout_rate, percent)} note="took over 120 s" />
        <Tile
          name="Estimate error"
          value={show(processing.eta_error, percent)}
          note="median, halfway through"
        />
        <Tile name="Most at once" value={show(processing.peak_concurrent, number)} note="in progress" />
      </dl>
      <table class="card" aria-label="Processing time by size">
        <thead>
          <tr>
            <th>Size</th>
            <th>Documents</th>
            <th>Mean</th>
            <th>95th percentile</th>
          </tr>
        </thead>
        <tbody>
          {processing.by_size.map((band) => (
            <tr key={band.size}>
              <th scope="row">{band.size}</th>
              <td>{number(band.count)}</td>
              <td>{show(band.mean_s, duration)}</td>
              <td>{show(band.p95_s, duration)}</td>
            </tr>
          ))}
        </tbody>
      </table>

      <h2>Polls</h2>
      <dl class="figures">
        <Tile name="Answered" value={number(polls.count)} />
        <Tile name="Error rate" value={show(polls.error_rate, percent)} note="answered 429 or 5xx" />
        <Tile name="Held now" value={show(polls.held, number)} note="waiting for news" />
        <Tile name="Current hint" value={show(polls.hint_s, duration)} note="until clients return" />
      </dl>
    </div>
  );
}

function Tile({ name, value, note }: { name: string; value: string; note?: string }) {
  return (
    <div class="card">
      <dt>{name}</dt>
      <dd class="value">{value}</dd>
      {note && <dd class="faint">{note}</dd>}
    </div>
  );
}
