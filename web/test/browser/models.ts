import { json } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { expect } from "vitest";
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
    /** What calls are answered with. A 401 refuses them for good, and a 503 is an outage. */
    status: 200,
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
        res.writeHead(embedder.status, { "content-type": "application/json" });
        res.end(JSON.stringify(embedder.status === 200 ? { data } : { error: { message: "refused" } }));
      });
      embedder.allow(allowed);
    });
  });
  embedder.flags.push(`${url}/v1`);
  return embedder;
}

/** One call of the chat model. It hangs until the test says what it does. */
export interface ChatCall {
  messages: { role: string; content: string }[];
  write: (content: string) => void;
  /** Reasons apart from its text, as some servers have a model do. */
  think: (reasoning: string) => void;
  finish: (content?: string) => void;
  /** Ends the stream as if all were well, but with no finish reason. */
  breakOff: () => void;
  isOpen: () => boolean;
}

/** An OpenAI-style chat model whose words a test writes. */
export async function startChatModel() {
  const calls: ChatCall[] = [];
  const url = await listen((req, res) => {
    const send = (choice: object) => void res.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
    void json(req).then((body) => {
      res.writeHead(200, { "content-type": "text/event-stream" });
      calls.push({
        ...(body as Pick<ChatCall, "messages">),
        write: (content) => send({ delta: { content } }),
        think: (reasoning_content) => send({ delta: { reasoning_content } }),
        finish(content = "") {
          send({ delta: { content }, finish_reason: "stop" });
          res.end("data: [DONE]\n\n");
        },
        breakOff: () => void res.end(),
        isOpen: () => !res.closed,
      });
    });
  });
  return {
    flags: ["--chat-model", "script", "--chat-url", `${url}/v1`],
    async nextCall() {
      await expect.poll(() => calls.length).toBeGreaterThan(0);
      return calls.shift() as ChatCall;
    },
  };
}
