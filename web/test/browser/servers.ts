// The servers that tests start, all on loopback. Each stops when its test ends.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import {
  createServer,
  type IncomingMessage,
  request,
  type RequestListener,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, inject, onTestFinished } from "vitest";
import type { Doc } from "../../src/shapes.ts";

export async function listen(handler: RequestListener): Promise<string> {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Runs one of the built programs until it says where it is serving. */
export async function run(program: string, args: string[]) {
  const child = spawn(join(inject("scratch"), program), args);
  const exited = once(child, "exit");
  const stop = async (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    await exited;
  };
  onTestFinished(() => stop());

  let output = "";
  const url = await new Promise<string>((resolve, reject) => {
    const read = (text: Buffer) => {
      const address = /serving.* (http:\/\/[\d.:]+)\/?\n/i.exec((output += text.toString()))?.[1];
      if (address) resolve(address);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("exit", () => reject(new Error(`${program} ended:\n${output}`)));
  });
  return { url, stop };
}

/** The token to give with --token. */
export const token = "correct-horse-battery";

/** Starts the real service on an empty data folder. */
export async function startService(...flags: string[]) {
  const data = mkdtempSync(join(inject("scratch"), "data-"));
  const serve = (addr: string) =>
    run("bide", ["serve", "--addr", addr, "--data", data, "--model", "none", ...flags]);
  let running = await serve("127.0.0.1:0");
  const { url } = running;
  const headers = flags.includes("--token") ? { Authorization: `Bearer ${token}` } : undefined;
  async function call<T>(method: string, path: string, body?: BodyInit) {
    const reply = await fetch(`${url}/${path}`, { method, body, headers });
    return (await reply.json().catch(() => undefined)) as T;
  }
  return {
    url,
    call,
    stop: (signal?: NodeJS.Signals) => running.stop(signal),
    async start() {
      running = await serve(new URL(url).host);
    },
    /** Uploads as another user would. */
    async upload(name: string, content: string | Buffer<ArrayBuffer>, fields: Record<string, string> = {}) {
      const body = new FormData();
      for (const [field, value] of Object.entries(fields)) body.append(field, value);
      body.append("file", new Blob([content]), name);
      return call<Doc>("POST", "documents/", body);
    },
    /** Uploads to a path, and waits until the document can be searched. */
    async add(path: string, content: string | Buffer<ArrayBuffer>, collection_id = "default") {
      const { id } = await this.upload(path, content, { path, collection_id });
      await expect.poll(() => call("GET", `documents/${id}`)).toMatchObject({ status: "processed" });
      return id;
    },
    async addCollection(name: string) {
      return (await call<{ id: string }>("POST", "collections/", JSON.stringify({ name }))).id;
    },
  };
}

export interface Exchange {
  method: string;
  path: string;
  at: number;
  /** It asked to be held. */
  held: boolean;
  open: boolean;
  /** How many requests were being held once it had arrived. */
  heldThen: number;
  status?: number;
}

/** An HTTP/1.1 proxy that records what a browser sends, and can turn a reply into a refusal. */
export async function startProxy(target: string) {
  const proxy = {
    url: "",
    log: [] as Exchange[],
    /** Returns the seconds of the hint with which to refuse a request, or 0. */
    refuse: (() => 0) as (exchange: Exchange) => number,
    /** Says whether to close a request's connection with no reply, at once or later. */
    cut: (() => false) as (exchange: Exchange) => boolean | Promise<boolean>,
    held: () => proxy.log.filter(({ held, open }) => held && open),
  };
  proxy.url = await listen((req, res) => void pass(req, res));

  async function pass(req: IncomingMessage, res: ServerResponse) {
    const { method = "", url: path = "", headers } = req;
    const held = /wait=[1-9]/.test(String(headers.prefer));
    const exchange: Exchange = { method, path, at: performance.now(), held, open: true, heldThen: 0 };
    proxy.log.push(exchange);
    exchange.heldThen = proxy.held().length;
    res.on("close", () => (exchange.open = false));
    if (await proxy.cut(exchange)) {
      res.destroy();
      return;
    }
    const hint = proxy.refuse(exchange);
    if (hint) delete headers.prefer;

    const relay = (reply: IncomingMessage) => {
      exchange.status = hint ? 503 : (reply.statusCode ?? 502);
      if (hint) {
        const cors = Object.entries(reply.resume().headers).filter(([name]) =>
          name.startsWith("access-control-"),
        );
        res.writeHead(503, { ...Object.fromEntries(cors), "retry-after": `${hint}` }).end();
      } else {
        reply.pipe(res.writeHead(exchange.status, reply.headers));
      }
    };
    const upstream = request(target + path, { method, headers }, relay).on("error", () => res.destroy());
    req.pipe(upstream);
    res.on("close", () => {
      if (!res.writableEnded) upstream.destroy();
    });
  }
  return proxy;
}
