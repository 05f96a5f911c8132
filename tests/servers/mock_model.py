"""A Chat Completions server. The model's name chooses how it behaves."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50
OVERFLOW = {
    "message": "This model's maximum context length is 8192 tokens. "
    "However, your messages resulted in 9000 tokens.",
    "type": "invalid_request_error",
    "code": "context_length_exceeded",
}


def review(prompt: str, path: str, tool_result: str) -> str:
    """One finding, which only a model that was given the tool's result can quote."""
    finding = {
        "id": "1",
        "title": f"{path} divides by zero",
        "category": "division",
        "severity": "medium",
        "confidence": "high",
        "lens": "correctness",
        "summary": "Importing the module raises ZeroDivisionError.",
        "affected_files": [{"path": path, "line_start": 1, "line_end": 1, "quote": "1 / 0"}],
        "evidence": ["The divisor is zero."],
    }
    is_shown = "1 / 0" in tool_result
    results = [
        {"task_id": task, "findings": [finding] * (is_shown and task.endswith(":correctness"))}
        for task in re.findall(r'"task_id":"([^"]+)"', prompt)
    ]
    return json.dumps({"results": results})


def text_of(message: Any) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "".join(it["text"] for it in content)


def reply_to(request: Any) -> tuple[list[dict[str, object]], str]:
    """The deltas, and the reason to finish."""
    if request["model"] == "babbling":
        return [{"content": "Looks good to me. No findings: []"}], "stop"
    prompt = next(text_of(it) for it in request["messages"] if it["role"] == "user")
    path = re.findall(r'<file-\w+ path="([^"]+)"', prompt)[0]
    results = [text_of(it) for it in request["messages"] if it["role"] == "tool"]
    if not results and request["model"] != "cut":
        start = {"id": "call_1", "type": "function", "function": {"name": "read", "arguments": ""}}
        rest = {"function": {"arguments": json.dumps({"path": path})}}
        return [{"tool_calls": [{"index": 0, **it}]} for it in (start, rest)], "tool_calls"
    answer = review(prompt, path, "".join(results))
    reason = "length" if request["model"] == "cut" else "stop"
    return [{"content": answer[:20]}, {"content": answer[20:]}], reason


class Mock(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models_asked: list[str] = []


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def log_message(self, format: str, *args: object) -> None:
        pass

    def send(self, status: int, content_type: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.models_asked.append(request["model"])
        if request["model"] == "narrow":
            self.send(400, "application/json", json.dumps({"error": OVERFLOW}))
            return
        deltas, reason = reply_to(request)
        usage = {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        chunks: list[dict[str, object]] = [
            {"choices": [{"index": 0, "delta": {"role": "assistant", **it}}]} for it in deltas
        ]
        chunks += [
            {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
            {"choices": [], "usage": usage},
        ]
        head = {"id": "c", "object": "chat.completion.chunk", "model": request["model"]}
        events = [*(json.dumps({**head, "created": 1, **it}) for it in chunks), "[DONE]"]
        self.send(200, "text/event-stream", "".join(f"data: {it}\n\n" for it in events))


@contextmanager
def mock_model() -> Iterator[Mock]:
    with Mock() as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        try:
            yield mock
        finally:
            mock.shutdown()
