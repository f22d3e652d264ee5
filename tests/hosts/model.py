"""A scripted model on loopback, in the four streaming dialects that the hosts speak."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

REPLY = "Understood: the canary rollout waits for the smoke tests."
DELEGATING, DELEGATED = "Have it looked at.", "Look around."  # the two agents' prompts
_numbers = itertools.count(1)


class Call(NamedTuple):
    name: str
    arguments: dict
    namespace: str | None = None


def _chat(call, id, tokens):
    delta = {"role": "assistant", "content": REPLY}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        calls = [{"index": 0, "id": id, "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    for part, finish in ((delta, None), ({}, "tool_calls" if call else "stop")):
        choices = [{"index": 0, "delta": part, "finish_reason": finish}]
        chunk = {"id": id, "object": "chat.completion.chunk", "model": "scripted"}
        usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        yield chunk | {"choices": choices, "usage": usage if finish else None}


def _messages(call, id, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    message = {"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _responses(call, id, tokens):
    content = [{"type": "output_text", "text": REPLY}]
    item = {"type": "message", "id": id, "role": "assistant", "content": content}
    if call:
        item = {"type": "function_call", "call_id": id, "name": call.name}
        item |= {"arguments": json.dumps(call.arguments), "namespace": call.namespace}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    yield {"type": "response.created", "response": {"id": id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id, "usage": usage}}


def _contents(call, id, tokens):
    part = (
        {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": REPLY}
    )
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage}


_DIALECTS = {
    "/v1/chat/completions": _chat,
    "/v1/messages": _messages,
    "/v1/responses": _responses,
    "streamGenerateContent": _contents,  # after the model's name and a colon
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        endpoint = self.path.partition("?")[0].rpartition(":")[2]
        if endpoint == "generateContent":  # how Gemini CLI asks for a summary
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            return self.wfile.write(json.dumps(next(_contents(None, "", 10))).encode())
        if not (dialect := _DIALECTS.get(endpoint)):
            return self.send_error(404)
        request, call, tokens = json.loads(raw), None, 10
        # Requests for a title or a summary offer no tools.
        if request.get("tools") or b'"additional_tools"' in raw:
            self.server.requests.append(json.dumps(request, ensure_ascii=False))
            is_subagent = DELEGATED.encode() in raw and DELEGATING.encode() not in raw
            script = self.server.subagents_script if is_subagent else self.server.script
            call = script.pop(0) if script else None
            if self.server.full:
                tokens, self.server.full = 10_000_000, False
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in dialect(call, f"scripted_{next(_numbers)}", tokens):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if dialect is _chat:
            self.wfile.write(b"data: [DONE]\n\n")
        return None

    def log_message(self, *_):
        """Silent: a failing test prints the host's own output."""


class Model(ThreadingHTTPServer):
    """Makes the calls in `script`, then says REPLY. As a proxy it refuses everything."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.subagents_script, self.requests = [], [], []
        self.full = False  # whether the next reply says that the context has overflowed
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """A host may hang up on a request for a title as it exits."""
