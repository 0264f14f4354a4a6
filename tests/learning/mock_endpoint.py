"""An OpenAI-compatible endpoint on loopback that answers without streaming."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def endpoint(answers, as_choice=False, first=()):
    """`answers` maps the start of a system prompt to a JSON reply. Gives the address, and the headers and bodies.

    `first` holds the status, headers and body of replies that come before those.
    """
    seen, first = [], list(first)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            self.headers["Path"] = self.path
            seen.append((self.headers, body))
            system = json.loads(body)["messages"][0]["content"]
            answer = next((answer for start, answer in answers.items() if system.startswith(start)), None)
            choice = answer if as_choice else {"message": {"content": json.dumps(answer)}}
            usual = (200, {}, json.dumps({"choices": [choice]})) if answer else (400, {}, "no such model")
            status, headers, reply = first.pop(0) if first else usual
            self.send_response(status)
            for name, value in (headers | {"Content-Type": "application/json"}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.encode())

        def log_message(self, *_):
            """Keep the access log out of test output."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", seen
        finally:
            server.shutdown()
