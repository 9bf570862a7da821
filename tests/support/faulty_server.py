"""A chat server that adds two numbers, and misbehaves in every way that real ones do."""

import json
import random
import re
import select
import socket
import struct
from collections import Counter

from tests.support.chat_server import ChatServer, _Handler, choice, completion, error, logprobs

FAILURES = (
    *("429", "500", "gateway page", "hang-up", "reset", "cut body", "cut stream", "cut JSON", "empty body"),
    *("no choices", "null choices", "error with a 200"),
)
STALLS = ("stall", "stall in the body", "trickle")
SHORTFALLS = ("fewer choices", "no usage", "null usage", "no logprobs", "null logprobs")


def question(row):
    return f"What is {row} + 7?"


def seeded(seed, rate, stall_rate, healthy=0):
    """Faults at random, by row and by the number of its request. Only a row's first request may stall."""

    def plan(row, attempt):
        draw = random.Random(f"{seed} {row} {attempt}")
        if row < healthy:
            return None
        if attempt == 0 and draw.random() < stall_rate:
            return draw.choice(STALLS)
        return draw.choice(FAILURES + SHORTFALLS) if draw.random() < rate else None

    return plan


class FaultyServer(ChatServer):
    """`plan(row, attempt)` names the fault for a request, or None."""

    def __init__(self, plan, tokens=20):
        super().__init__()
        self.RequestHandlerClass = _FaultyHandler
        self.plan, self.tokens = plan, tokens
        self.attempts, self.served = Counter(), []
        self.stalled = set()
        """The connections that a client still waits on."""


class _FaultyHandler(_Handler):
    def do_POST(self):  # noqa: N802
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        row = int(re.search(r"What is (\d+) \+ 7", json.dumps(body["messages"]))[1])
        attempt = server.attempts[row]
        server.attempts[row] += 1
        server.served.append(fault := server.plan(row, attempt))
        status, reply = self._reply(fault, row, body)
        payload = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self._send(fault, status, payload)

    def _reply(self, fault, row, body):
        tokens, n = self.server.tokens, body.get("n", 1)
        scores = logprobs(tokens) if body.get("logprobs") and fault != "no logprobs" else None
        if fault == "null logprobs":
            scores = {"content": [{"token": "a", "logprob": None, "bytes": None, "top_logprobs": None}]}
        one = choice(row + 7, f"{'so ' * tokens}{row} + 7 = {row + 7}.", logprobs=scores)
        status, reply = completion(
            [one] * (max(1, n // 2) if fault == "fewer choices" else n), usage=fault != "no usage"
        )
        return {
            "429": error(429, "Slow down."),
            "500": error(500, "Internal error."),
            "gateway page": (502, b"<html><h1>502 Bad Gateway</h1></html>"),
            "cut JSON": (200, json.dumps(reply).encode()[:-40] if fault else b""),
            "empty body": (200, b""),
            "no choices": completion([]),
            "null choices": (200, reply | {"choices": None}),
            "error with a 200": error(200, "The upstream failed."),
            "null usage": (200, reply | {"usage": {"prompt_tokens": None, "completion_tokens": None}}),
        }.get(fault, (status, reply))

    def _send(self, fault, status, payload):
        self.close_connection = fault in ("hang-up", "reset", "cut body", "cut stream", *STALLS)
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        if fault not in ("hang-up", "reset", "stall"):
            chunked = fault in ("cut stream", "trickle")
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header(
                *(("Transfer-Encoding", "chunked") if chunked else ("Content-Length", len(payload)))
            )
            self.end_headers()
            part = payload[: len(payload) // 2] if self.close_connection else payload
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part) if chunked else part)
        if fault in STALLS:
            self._stall(b"1\r\n \r\n" if fault == "trickle" else b"")

    def _stall(self, filler):
        """Until the client hangs up."""
        self.server.stalled.add(self)
        try:
            while not select.select([self.connection], [], [], 0.05)[0]:
                self.wfile.write(filler)
        finally:
            self.server.stalled.discard(self)
