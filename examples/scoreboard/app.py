"""A live score from a backend that knows nothing of long polls. It needs only Python 3.

    python3 examples/scoreboard/app.py
    bide proxy --upstream http://127.0.0.1:5000 --public /score --announce-addr 127.0.0.1:8001

Open http://127.0.0.1:8000 in several windows, and score a goal in one. However many watch, the
backend's log shows one read of /score a second. http://127.0.0.1:8001/metrics has the figures.
"""

import argparse
import json
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
FILES = {
    "/": ("text/html; charset=utf-8", HERE / "index.html"),
    "/bide.min.js": ("text/javascript", HERE.parent / "newsfeed" / "page" / "bide.min.js"),
}

score = {"home": 0, "away": 0}  # your database
lock = threading.Lock()


def announce(path):
    """Tells the proxy that path has changed. Without this, viewers hear up to a second later."""
    try:
        urllib.request.urlopen(options.announce + path, data=b"", timeout=1).close()
    except OSError as error:
        print("cannot announce:", error)


class App(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/score":
            with lock:
                body = json.dumps(score).encode()
            self.reply("application/json", body)
        elif self.path in FILES:
            content_type, file = FILES[self.path]
            self.reply(content_type, file.read_bytes())
        else:
            self.send_error(404)

    def do_POST(self):
        team = self.path.removeprefix("/goals/")
        if team not in score:
            self.send_error(404)
            return
        with lock:
            score[team] += 1
        announce("/score")
        self.reply("text/plain", b"Goal!\n")

    def reply(self, content_type, body):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=5000)
    parser.add_argument("--announce", default="http://127.0.0.1:8001", help="the proxy's --announce-addr")
    options = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", options.port), App)
    print(f"Serving on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
