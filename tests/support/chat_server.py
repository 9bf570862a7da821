"""An OpenAI-style chat server on loopback, whose behaviour a test or a benchmark sets."""

import json
import select
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dspy


def choice(answer="4", reasoning="Two and two.", **changes):
    text = f"<reasoning>\n{reasoning}\n</reasoning>\n\n<answer>\n{answer}\n</answer>"
    return {"message": {"role": "assistant", "content": text}, "finish_reason": "stop", **changes}


def completion(choices, usage=True):
    body = {"id": "c", "object": "chat.completion", "created": 1, "model": "m"}
    body["choices"] = [{"index": index, **one} for index, one in enumerate(choices)]
    if usage:
        written = 10 * len(choices)
        body["usage"] = {"prompt_tokens": 100, "completion_tokens": written, "total_tokens": 100 + written}
    return 200, body


def logprobs(tokens=2, alternatives=0):
    token = {"token": "a", "logprob": -0.5, "bytes": [97]}
    return {"content": [{**token, "top_logprobs": [token] * alternatives}] * tokens}


def agreeing(body):
    return completion([choice(logprobs=logprobs() if body.get("logprobs") else None)] * body.get("n", 1))


def error(status, message):
    return status, {"error": {"message": message, "type": "error"}}


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, respond=agreeing, seconds=0.0, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond, self.seconds = respond, seconds
        self.bodies, self.headers = [], []
        self.connections = set()
        self.arrived, self.disconnected = threading.Event(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def kill(self):
        """As if its process had died. Another can then start on its port."""
        self.__exit__()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def lm(self, model="hosted_vllm/m", **options):
        return dspy.LM(model, **{"api_base": self.url, "engine": "litellm", "cache": False} | options)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.bodies.append(body)
        server.headers.append(self.headers)
        server.arrived.set()
        if select.select([self.connection], [], [], server.seconds)[0]:
            server.disconnected.set()
            self.close_connection = True
            return
        status, reply = server.respond(body)
        payload = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *details):
        pass
