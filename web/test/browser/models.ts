import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { listen } from "./servers.ts";

/** Counts words, which is enough for passages that share them to be near each other. */
function embed(text: string): number[] {
  const vector = Array<number>(128).fill(0.01);
  for (const [word] of text.toLowerCase().matchAll(/\w{3,}/g)) vector[crc32(word) % vector.length] = 1;
  return vector;
}

/** An OpenAI-style embedder that answers only as many calls as a test allows. */
export async function startEmbedder(allowed = Infinity) {
  const waiting: (() => void)[] = [];
  const embedder = {
    flags: ["--embed-model", "words", "--embed-url"],
    /** While this is set, every call is refused for good. */
    broken: false,
    allow(calls = Infinity) {
      for (allowed = calls; allowed > 0 && waiting.length > 0; allowed--) waiting.shift()?.();
    },
  };
  const url = await listen((req, res) => {
    void json(req).then((body) => {
      const data = (body as { input: string[] }).input.map((text, index) => ({
        index,
        embedding: embed(text),
      }));
      waiting.push(() => {
        res.writeHead(embedder.broken ? 401 : 200, { "content-type": "application/json" });
        res.end(JSON.stringify(embedder.broken ? { error: { message: "bad key" } } : { data }));
      });
      embedder.allow(allowed);
    });
  });
  embedder.flags.push(`${url}/v1`);
  return embedder;
}

/** An OpenAI-style chat model whose words a test writes. */
export async function startChatModel() {
  const calls: { messages: { role: string; content: string }[]; reply: ServerResponse }[] = [];
  const url = await listen((req, reply) => {
    void json(req).then((body) => {
      reply.writeHead(200, { "content-type": "text/event-stream" });
      calls.push({ ...(body as Pick<(typeof calls)[0], "messages">), reply });
    });
  });
  return {
    flags: ["--chat-model", "script", "--chat-url", `${url}/v1`],
    calls,
    write(content: string) {
      calls.at(-1)?.reply.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
    },
    finish() {
      const last = JSON.stringify({ choices: [{ delta: {}, finish_reason: "stop" }] });
      calls.at(-1)?.reply.end(`data: ${last}\n\ndata: [DONE]\n\n`);
    },
  };
}
