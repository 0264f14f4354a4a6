"""An OpenAI-compatible endpoint on loopback that answers without streaming."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def endpoint(answers, as_choice=False):
    """`answers` maps the start of a system prompt to a JSON reply. Gives the address, and the headers and bodies."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            seen.append((self.headers, body))
            system = json.loads(body)["messages"][0]["content"]
            answer = next((answer for start, answer in answers.items() if system.startswith(start)), None)
            choice = answer if as_choice else {"message": {"content": json.dumps(answer)}}
            self.send_response(200 if answer else 400)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode() if answer else b"no such model")

        def log_message(self, *_):
            """Keep the access log out of test output."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", seen
        finally:
            server.shutdown()
