import { permanent } from "./errors.ts";
import { now } from "./timer.ts";

/** As in Go. They end a reply that would go on for ever. */
const maxBody = 64 << 20;
const maxBodyTime = 600_000;

/** Reads a reply's body, and keeps the attempt alive while it arrives. A body that is not JSON is given as its text. */
export async function readBody(
  response: Response,
  keepAlive?: () => void,
): Promise<[body: unknown, text: string]> {
  if (response.headers.get("content-type")?.includes("event-stream"))
    throw permanent("the reply is an event stream, which cannot be polled");
  const end = now() + maxBodyTime;
  let size = 0;
  const parts = response.body?.pipeThrough(
    new TransformStream<Uint8Array, Uint8Array>({
      transform(part, out) {
        size += part.length;
        if (size > maxBody) throw permanent("the reply is over 64 MiB");
        if (now() < end) keepAlive?.();
        out.enqueue(part);
      },
    }),
  );
  const text = await (parts ? new Response(parts) : response).text();
  try {
    return [JSON.parse(text), text];
  } catch {
    return [text, text];
  }
}
