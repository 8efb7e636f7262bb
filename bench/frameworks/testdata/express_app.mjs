// An ordinary Express application, which knows nothing of bide. flask_app.py has the same routes.

import { createHash, randomUUID } from "node:crypto";
import express from "express";
import session from "express-session";
import multer from "multer";
import { WebSocketServer } from "ws";

const [port, client] = process.argv.slice(2);
const sessions = session({ secret: randomUUID(), resave: false, saveUninitialized: true });
const notes = new Map();
const userOf = (req) => req.session.user ?? req.headers.authorization?.replace("Bearer ", "");
const signedIn = (req, res, next) => (userOf(req) ? next() : res.sendStatus(401));

const app = express();
app.get("/open/count", (_, res) => res.json({ notes: notes.size }));
app.use(sessions, express.urlencoded());
app.get("/", (_, res) => res.sendFile("page.html", { root: import.meta.dirname }));
app.get("/bide.min.js", (_, res) => res.sendFile(client, { dotfiles: "allow" }));
app.post("/sign-in", (req, res) => {
  req.session.user = req.body.user;
  req.session.save(() => res.redirect(303, "/"));
});
app.post("/sign-out", (req, res) => req.session.destroy(() => res.redirect(303, "/")));
app.get("/note", signedIn, (req, res) => res.json({ user: userOf(req), text: notes.get(userOf(req)) ?? "" }));
app.post("/note", signedIn, (req, res) => {
  notes.set(userOf(req), req.body.text);
  res.sendStatus(204);
});
app.get("/open/greeting", (req, res) => res.json({ user: userOf(req) ?? "guest" }));
app.post("/upload", signedIn, multer().single("file"), (req, res) => {
  res.send(createHash("sha256").update(req.file.buffer).digest("hex"));
});
app.get("/open/events", (_, res) => {
  res.type("text/event-stream");
  let n = 0;
  const ticks = setInterval(() => res.write(`data: ${n++}\n\n`), 50);
  res.on("close", () => clearInterval(ticks));
});

const server = app.listen(Number(port), "127.0.0.1");
new WebSocketServer({ server, path: "/open/socket" }).on("connection", (socket, req) => {
  socket.on("message", (text) => sessions(req, {}, () => socket.send(`${userOf(req)}: ${text}`)));
});
