"""Audits through llama-server, with a real model that is too small to review."""

import re
import unittest
from concurrent.futures import ThreadPoolExecutor, wait

from harness import KEY, SERVERS, Server, sandbox, serve, small_files

PROGRAM = SERVERS / "conda/bin/llama-server"
PROVIDERS = ["openai-api", "anthropic-api"]
# No review fits in so few tokens, so whatever the model says is nonsense.
SETTINGS = {"model": "smol", "quota": {"models": {"smol": {"output_tokens": 8}}}}


@unittest.skipUnless(PROGRAM.exists(), "llama-server is not installed")
class Llama(unittest.TestCase):
    server: Server

    @classmethod
    def setUpClass(cls) -> None:
        command = [
            str(PROGRAM),
            *("--model", str(SERVERS / "smollm2.gguf"), "--alias", "smol", "--api-key", KEY),
            *("--ctx-size", "8192", "--parallel", "1", "--threads", "1"),
            *("--offline", "--metrics"),
        ]
        cls.server = cls.enterClassContext(serve(command, "/health", {"MKL_NUM_THREADS": "1"}))

    def metric(self, name: str) -> float:
        pattern = rf"^llamacpp:{name} (\S+)"
        return float(re.findall(pattern, self.server.get("/metrics"), re.MULTILINE)[0])

    def test_nonsense_is_counted_but_never_stored_as_a_review(self) -> None:
        for provider in PROVIDERS:
            with self.subTest(provider), sandbox(small_files(1), **SETTINGS) as box:
                before = self.metric("tokens_predicted_total")
                run = box.run(self.server, "--provider", provider)
                self.assertEqual((run.code, run.summary["files_reviewed"]), (3, 0), run)
                self.assertIn("bad_output", run.stderr)
                predicted = self.metric("tokens_predicted_total") - before
                self.assertEqual(run.summary["usage"]["output_tokens"], predicted, run)
                again = box.run(self.server, "--provider", provider, "--max-runs", "1")
                self.assertEqual((again.code, again.summary["files_reviewed"]), (3, 0), again)

    def test_requests_queue_for_the_one_slot(self) -> None:
        with sandbox(small_files(3), **SETTINGS) as box, ThreadPoolExecutor() as pool:
            audit = pool.submit(box.run, self.server, "--provider", "openai-api", "--max-runs", "3")
            longest_queue = 0.0
            while wait([audit], timeout=0.1).not_done:
                longest_queue = max(longest_queue, self.metric("requests_deferred"))
            run = audit.result()
        self.assertGreater(longest_queue, 0, run)
        self.assertEqual((run.code, run.summary["files_reviewed"]), (3, 0), run)
        self.assertEqual(run.stderr.count(": bad_output"), 3, run)

    def test_a_real_overflow_is_known_as_one(self) -> None:
        # This model spends a token on each digit, which is far more than the estimate.
        numbers = "".join(f"n{line} = {7 ** (line + 60) % 10**50}\n" for line in range(150))
        for provider in PROVIDERS:
            with self.subTest(provider), sandbox({"numbers.py": numbers}, **SETTINGS) as box:
                run = box.run(self.server, "--provider", provider, "--max-runs", "1")
                self.assertEqual((run.code, run.summary["files_reviewed"]), (3, 0), run)
                self.assertIn("context_too_long", run.stderr)
                self.assertIn("exceeds the available context size", run.stderr)
