"""A loopback server that plays Anthropic's and OpenAI's APIs, faults included."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """The model's text, or with `body` the whole reply."""

    text: str = '{"memories": []}'
    stop: str | None = None
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    hangs: bool = False


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def conversation(self):
        return self.body["messages"][-1]["content"]


def proposing(*memories):
    """Each is a text, its quotation, and perhaps a kind and cues."""
    keys = ("text", "quote", "kind", "cues")
    listed = [{"kind": "fact"} | dict(zip(keys, m, strict=False)) for m in memories]
    return Reply(json.dumps({"memories": listed}))


def failing(status, message="It went wrong", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(status=status, body={"error": {"message": message}}, headers=named)


class ModelServer(ThreadingHTTPServer):
    """Gives its `replies` in order, and the last of them again from then on."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests = [Reply()], []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def settings(self, provider="custom", **others):
        named = {"provider": provider, "endpoint": self.endpoint, "model": "tiny", **others}
        return {f"observe_{key}": value for key, value in named.items()}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        models = ("text-embedder", "big:cloud", "tiny", "large")
        self._send(200, {"data": [{"id": name} for name in models]}, {})

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        server.requests.append(Request(self.path, headers, body, time.monotonic()))
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        if reply.hangs:
            server.closing.wait()
        elif reply.body is not None:
            self._send(reply.status, reply.body, reply.headers)
        elif self.path == "/v1/messages":
            content = [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": reply.text}]
            self._send(200, {"content": content, "stop_reason": reply.stop or "end_turn"}, {})
        else:
            choice = {"message": {"content": reply.text}, "finish_reason": reply.stop or "stop"}
            self._send(200, {"choices": [choice]}, {})

    def _send(self, status, body, headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-length": len(data), **headers}.items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
