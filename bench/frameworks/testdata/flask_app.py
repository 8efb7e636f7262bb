"""An ordinary Flask application, which knows nothing of bide. express_app.mjs has the same routes."""

import hashlib
import itertools
import os
import sys
import time

from flask import Flask, Response, abort, redirect, request, send_file, session
from flask_sock import Sock

app = Flask(__name__)
app.secret_key = os.urandom(16)
sockets = Sock(app)
notes = {}


def current_user():
    return session.get("user") or request.headers.get("Authorization", "").removeprefix("Bearer ")


def signed_in_user():
    return current_user() or abort(401)


@app.get("/")
def page():
    return send_file("page.html")


@app.get("/bide.min.js")
def client():
    return send_file(sys.argv[2])


@app.post("/sign-in")
def sign_in():
    session["user"] = request.form["user"]
    return redirect("/", 303)


@app.post("/sign-out")
def sign_out():
    session.clear()
    return redirect("/", 303)


@app.get("/note")
def get_note():
    user = signed_in_user()
    return {"user": user, "text": notes.get(user, "")}


@app.post("/note")
def set_note():
    notes[signed_in_user()] = request.form["text"]
    return "", 204


@app.get("/open/count")
def count():
    return {"notes": len(notes)}


@app.get("/open/greeting")
def greeting():
    return {"user": current_user() or "guest"}


@app.post("/upload")
def upload():
    signed_in_user()
    return hashlib.sha256(request.files["file"].read()).hexdigest()


@app.get("/open/events")
def events():
    def ticks():
        for n in itertools.count():
            yield f"data: {n}\n\n"
            time.sleep(0.05)

    return Response(ticks(), mimetype="text/event-stream")


@sockets.route("/open/socket")
def echo(socket):
    while True:
        socket.send(f"{signed_in_user()}: {socket.receive()}")


app.run(port=int(sys.argv[1]))
