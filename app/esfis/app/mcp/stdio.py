"""Lines of JSON on the standard streams."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from esfis.core.types import lines

MAX_MESSAGE_BYTES = 4 * 1024 * 1024

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603


@dataclass
class RpcError(Exception):
    code: int
    message: str
    data: object = None

    def reply(self, request_id: object) -> dict[str, object]:
        error = {key: value for key, value in vars(self).items() if value is not None}
        # MCP's schema leaves out an id that is not known, where plain JSON-RPC has null.
        known = {} if request_id is None else {"id": request_id}
        return {"jsonrpc": "2.0", **known, "error": error}


class Channel:
    def __init__(self, source: BinaryIO, sink: BinaryIO) -> None:
        self._source, self._sink = source, sink
        self._sending = threading.Lock()

    @classmethod
    def claim_stdio(cls) -> "Channel":
        """Reserve stdin and stdout for the protocol. Other output, even from C, goes to stderr."""
        source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        sink = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        # Point stdin at the null device. On Windows, importing NumPy inspects stdin, and would
        # block behind the thread that is reading it.
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), sys.stdin.fileno())
        return cls(source, sink)

    def receive(self) -> Iterator[object]:
        """Yield each message until EOF. A bad line yields an RpcError instead."""
        while line := self._source.readline(MAX_MESSAGE_BYTES + 1):
            if len(line) > MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
                while line and not line.endswith(b"\n"):
                    line = self._source.readline(MAX_MESSAGE_BYTES)
                yield RpcError(INVALID_REQUEST, "The message is over the limit of 4 MiB.")
            elif line.strip():
                try:
                    yield json.loads(line.decode("utf-8-sig"))
                except (ValueError, RecursionError) as error:
                    yield RpcError(PARSE_ERROR, f"The line is not UTF-8 JSON: {error}")

    def send(self, message: object) -> None:
        with self._sending:
            self._sink.write(lines.json_text(message).encode() + b"\n")
            self._sink.flush()
