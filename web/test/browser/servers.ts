// The servers that tests start, all on loopback. Each stops when its test ends.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer, type IncomingMessage, request, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";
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

/** Starts the real service on an empty data folder. */
export async function startService(...flags: string[]) {
  const data = mkdtempSync(join(inject("scratch"), "data-"));
  const serve = (addr: string) =>
    run("bide", ["serve", "--addr", addr, "--data", data, "--model", "none", ...flags]);
  let running = await serve("127.0.0.1:0");
  const { url } = running;
  return {
    url,
    stop: (signal?: NodeJS.Signals) => running.stop(signal),
    async start() {
      running = await serve(new URL(url).host);
    },
    /** Uploads as another user would. */
    async upload(name: string, content: string | Buffer<ArrayBuffer>, headers = {}) {
      const body = new FormData();
      body.append("file", new Blob([content]), name);
      return (await (await fetch(`${url}/documents/`, { method: "POST", body, headers })).json()) as Doc;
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
    held: () => proxy.log.filter(({ held, open }) => held && open),
  };
  proxy.url = await listen((req, res) => {
    const { method = "", url: path = "", headers } = req;
    const held = /wait=[1-9]/.test(String(headers.prefer));
    const exchange: Exchange = { method, path, at: performance.now(), held, open: true, heldThen: 0 };
    proxy.log.push(exchange);
    exchange.heldThen = proxy.held().length;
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
      exchange.open = false;
      if (!res.writableEnded) upstream.destroy();
    });
  });
  return proxy;
}
