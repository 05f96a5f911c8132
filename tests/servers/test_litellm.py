"""Audits through the LiteLLM proxy, which stands in front of a mock."""

import json
import tempfile
import unittest
from pathlib import Path

from harness import KEY, SERVERS, Server, sandbox, serve, small_files
from mock_model import INPUT_TOKENS, OUTPUT_TOKENS, Mock, mock_model

PROVIDERS = ["openai-api", "anthropic-api"]
REQUESTS_PER_MINUTE = 5


def proxy_config(upstream: str) -> str:
    def model(name: str, **limits: int) -> object:
        route = {"model": f"hosted_vllm/{name}", "api_base": f"{upstream}/v1", "api_key": "unused"}
        return {"model_name": name, "litellm_params": {**route, **limits}}

    models = [model(name) for name in ("sound", "babbling", "cut", "narrow")]
    router = {"num_retries": 0, "optional_pre_call_checks": ["enforce_model_rate_limits"]}
    return json.dumps(
        {
            "model_list": [*models, model("limited", rpm=REQUESTS_PER_MINUTE)],
            "router_settings": router,
            "litellm_settings": {"telemetry": False},
            "general_settings": {"master_key": KEY},
        }
    )


class LiteLlm(unittest.TestCase):
    mock: Mock
    proxy: Server

    @classmethod
    def setUpClass(cls) -> None:
        cls.mock = cls.enterClassContext(mock_model())
        config = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "config.yaml")
        config.write_text(proxy_config(cls.mock.url))
        env = {
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
            # Any other call out ends at the mock, which refuses it.
            "HTTP_PROXY": cls.mock.url,
            "HTTPS_PROXY": cls.mock.url,
            "NO_PROXY": "127.0.0.1",
        }
        command = [str(SERVERS / "python/bin/litellm"), "--config", str(config)]
        cls.proxy = cls.enterClassContext(serve(command, "/health/liveliness", env))

    def test_a_tool_call_and_its_usage_pass_through(self) -> None:
        for provider in PROVIDERS:
            with self.subTest(provider), sandbox(small_files(2), provider=provider) as box:
                run = box.run(self.proxy, "--model", "sound")
                self.assertEqual((run.code, run.summary["findings"]), (0, 2), run)
                usage = run.summary["usage"]
                self.assertEqual(usage["input_tokens"], 4 * INPUT_TOKENS)
                self.assertEqual(usage["output_tokens"], 4 * OUTPUT_TOKENS)

    def test_a_rate_limit_repeats_no_finished_request(self) -> None:
        with sandbox(small_files(3), provider="openai-api") as box:
            run = box.run(self.proxy, "--model", "limited")
        self.assertEqual((run.code, run.summary["findings"]), (0, 3), run)
        self.assertEqual(self.mock.models_asked.count("limited"), 6, run)

    def test_nonsense_and_a_cut_answer_are_no_review(self) -> None:
        for provider in PROVIDERS:
            for model in ("babbling", "cut"):
                with self.subTest((provider, model)), sandbox(small_files(1)) as box:
                    run = box.run(self.proxy, "--provider", provider, "--model", model)
                    self.assertEqual((run.code, run.summary["files_reviewed"]), (3, 0), run)
                    self.assertIn(model, self.mock.models_asked)

    def test_an_overflow_is_known_in_the_proxys_words(self) -> None:
        for provider in PROVIDERS:
            with self.subTest(provider), sandbox(small_files(1), provider=provider) as box:
                run = box.run(self.proxy, "--model", "narrow")
                self.assertEqual((run.code, run.summary["files_reviewed"]), (3, 0), run)
                self.assertIn("context_too_long", run.stderr)

    def test_doctor_names_a_wrong_model_and_fails_on_a_wrong_key(self) -> None:
        asked = len(self.mock.models_asked)
        for provider in PROVIDERS:
            with self.subTest(provider), sandbox(small_files(1), provider=provider) as box:
                run = box.run(self.proxy, "doctor", "--model", "sound")
                self.assertEqual(run.code, 0, run)
                run = box.run(self.proxy, "doctor", "--model", "absent")
                self.assertIn("has no model", run.stdout)
                run = box.run(self.proxy, "doctor", "--model", "sound", key="sk-wrong")
                # Without a database, the proxy answers a wrong key with a 400 that names no key.
                self.assertNotEqual(run.code, 0, run)
        self.assertEqual(len(self.mock.models_asked), asked)
