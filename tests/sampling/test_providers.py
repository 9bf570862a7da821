"""Through the real LiteLLM and DSPy clients, to a server that misbehaves on cue."""

import socket
import traceback
from itertools import count

import dspy
import pytest

from sc_modules import SelfConsistent
from tests.support.chat_server import agreeing, choice, completion, error, logprobs
from tests.support.programs import ask, chain, exactly, failures, votes

KEY = "sk-not-a-real-key-123456"


def limit(body):
    return body.get("max_tokens") or body.get("max_completion_tokens") or 0


@pytest.fixture
def pauses(monkeypatch):
    from sc_modules.sampling import faults

    real, seen = faults.backoff, []
    monkeypatch.setattr(faults, "backoff", lambda *args: seen.append(real(*args)) or 0)
    return seen


@pytest.mark.parametrize(
    "options", [{}, {"engine": "auto"}, {"model": "openai/gpt-4o-mini", "model_type": "chat", "api_key": KEY}]
)
def test_a_wave_is_one_request_with_n_and_log_probabilities(call, server, options):
    report = call(exactly(8), server.lm(**options)).consistency
    assert [(body["n"], body["logprobs"], body["temperature"]) for body in server.bodies] == [(8, True, 0.7)]
    assert (report.cost.requests, report.cost.input_tokens, report.cost.output_tokens) == (1, 100, 80)
    assert {sample.mean_logprob for sample in report.samples} == {-0.5}


def test_dspys_own_client_sends_one_request_a_sample(call, server):
    report = call(exactly(3), server.lm(engine="lm15")).consistency
    assert (len(server.bodies), report.cost.input_tokens) == (3, 300)
    assert {sample.mean_logprob for sample in report.samples} == {-0.5}


def test_a_provider_with_no_n_or_log_probabilities_is_not_asked_for_them(server):
    text = choice()["message"]["content"]
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "stop_reason": "end_turn"}
    message |= {"content": [{"type": "text", "text": text}], "usage": {"input_tokens": 5, "output_tokens": 2}}
    server.respond = lambda body: (200, message)
    assert votes(ask(exactly(3), server.lm("anthropic/claude-haiku-4-5", api_key=KEY))) == [3]
    assert [body.keys() & {"n", "logprobs"} for body in server.bodies] == [set()] * 3


def test_a_reasoning_model_gets_no_temperature_or_log_probabilities(server):
    assert votes(ask(exactly(3), server.lm("openai/o3-mini", model_type="chat", api_key=KEY))) == [3]
    assert [(body["n"], body.keys() & {"temperature", "logprobs"}) for body in server.bodies] == [(3, set())]


@pytest.mark.parametrize("engine", ["litellm", "lm15"])
def test_a_server_that_volunteers_alternatives_is_asked_for_one(server, engine):
    server.respond = lambda body: completion([choice(logprobs=logprobs(2, body.get("top_logprobs", 20)))])
    lm = server.lm(engine=engine)
    for _ in range(2):
        ask(exactly(1), lm)
    assert [body.get("top_logprobs") for body in server.bodies] == [None, 1]


def test_a_cached_wave_keeps_its_log_probabilities(server):
    first, again = (ask(exactly(3), server.lm(cache=True)).consistency for _ in range(2))
    assert (len(server.bodies), again.samples) == (1, first.samples)


@pytest.mark.parametrize(
    ("rejects", "status", "message"),
    [
        (lambda body: "temperature" in body, 400, "Unsupported value: 'temperature'"),
        (lambda body: body.get("logprobs"), 403, "You are not allowed to request logprobs from this model"),
        (lambda body: body.get("n", 1) > 1, 400, "'n' : number must be at most 1"),
        (lambda body: body.get("n", 1) > 2, 500, "n_cmpl cannot be greater than the number of slots"),
        (lambda body: body.get("n", 1) > 1 or body.get("logprobs"), 400, "Bad request"),
    ],
)
def test_a_rejected_feature_is_dropped_and_remembered(call, server, rejects, status, message):
    server.respond = lambda body: error(status, message) if rejects(body) else agreeing(body)
    lm = server.lm()
    result = call(exactly(8), lm)
    assert (votes(result), result.consistency.cost.requests) == ([8], len(server.bodies))
    server.bodies.clear()
    call(exactly(8), lm)
    assert not any(map(rejects, server.bodies))


def test_a_token_cap_above_the_models_own_limit_is_not_sent(server):
    server.respond = lambda body: (
        error(400, "max_tokens is too large") if limit(body) > 8192 else agreeing(body)
    )
    lm = server.lm()
    assert votes(ask(exactly(3, max_total_tokens=10**6), lm)) == [3]
    ask(exactly(1, max_total_tokens=1000), lm)
    assert limit(server.bodies[-1]) < 1000


@pytest.mark.parametrize(
    "fault",
    [error(400, "temperature: range: 0..1"), error(503, "Unsupported load: at what temperature is tin")],
)
def test_only_a_refusal_of_the_setting_drops_the_temperature(server, pauses, fault):
    server.respond = lambda body: fault
    with pytest.raises(dspy.LMError, match="temperature"):
        ask(exactly(3), server.lm())
    assert {body["temperature"] for body in server.bodies} == {0.7}


def test_the_token_cap_holds_when_the_server_ignores_n(server):
    def respond(body):
        status, reply = completion([choice()])
        reply["usage"] = {
            "prompt_tokens": 200,
            "completion_tokens": limit(body),
            "total_tokens": 200 + limit(body),
        }
        return status, reply

    server.respond = respond
    cost = ask(exactly(3, max_total_tokens=12_300), server.lm()).consistency.cost
    assert cost.input_tokens + cost.output_tokens <= 12_300


def test_a_key_read_with_its_new_line_is_not_in_the_error(server):
    with pytest.raises(dspy.LMError) as raised:
        ask(exactly(1), server.lm("openai/m", engine="lm15", api_key=f"{KEY}\n", num_retries=0))
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("bad", "kind"),
    [
        (choice(finish_reason="length"), "cut off"),
        (choice(finish_reason="content_filter"), "refused"),
        (choice(finish_reason="abort"), "error"),
        (choice(finish_reason="error"), "error"),
        (choice(message={"role": "assistant", "content": None, "refusal": "No."}), "refused"),
        (choice(message={"role": "assistant", "content": None}), "unparsed"),
        (choice(message={"role": "assistant", "content": "no tags"}), "unparsed"),
    ],
)
def test_one_bad_choice_does_not_lose_the_others(server, bad, kind):
    server.respond = lambda body: completion([bad, *[choice()] * (body["n"] - 1)])
    result = ask(exactly(4), server.lm())
    assert (votes(result), failures(result)) == ([3], [kind])


def test_choices_that_the_server_leaves_out_are_asked_for_again(server):
    serial = count()
    server.respond = lambda body: completion([choice(next(serial))])
    assert votes(ask(exactly(5), server.lm(cache=True))) == [1] * 5


def test_missing_usage_is_estimated_and_says_so(server):
    server.respond = lambda body: completion([choice()] * body["n"], usage=False)
    cost = ask(exactly(3), server.lm()).consistency.cost
    assert cost.estimated
    assert min(cost.input_tokens, cost.output_tokens) > 30


@pytest.mark.parametrize("fault", [error(429, "slow down"), error(500, "oops"), completion([])])
@pytest.mark.parametrize(
    "options", [{}, {"model": "openai/gpt-4o-mini", "model_type": "chat", "api_key": KEY}]
)
def test_transient_faults_are_retried_with_backoff(call, server, pauses, fault, options):
    server.respond = lambda body: fault if len(server.bodies) < 4 else agreeing(body)
    result = call(exactly(5), server.lm(**options))
    assert (votes(result), result.consistency.cost.requests, len(server.bodies)) == ([5], 4, 4)
    assert 0.5 <= pauses[0] <= 1 <= pauses[1] <= 2 <= pauses[2] <= 4


def test_a_lasting_rate_limit_is_raised_after_one_round_of_retries(server, pauses):
    server.respond = lambda body: error(429, "slow down")
    with pytest.raises(dspy.LMRateLimitError):
        ask(SelfConsistent(chain()), server.lm(num_retries=2))
    assert len(server.bodies) == 3


def test_a_wrong_model_name_costs_one_request(call, server):
    server.respond = lambda body: error(404, "The model `m` does not exist.")
    with pytest.raises(dspy.LMUnsupportedModelError) as raised:
        call(SelfConsistent(chain()), server.lm())
    assert (len(server.bodies), str(raised.value).count("does not exist")) == (1, 1)


@pytest.mark.parametrize("engine", ["litellm", "lm15"])
def test_a_key_that_the_server_echoes_is_not_in_the_error(call, server, engine):
    server.respond = lambda body: error(401, f"Incorrect API key provided: {KEY}")
    with pytest.raises(dspy.LMAuthError, match="Incorrect API key") as raised:
        call(SelfConsistent(chain()), server.lm(api_key=KEY, engine=engine))
    assert KEY not in "".join(traceback.format_exception(raised.value))
    assert (raised.value.__cause__, raised.value.__context__) == (None, None)


@pytest.mark.parametrize("engine", ["litellm", "lm15"])
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_missing_key_is_not_retried(server, pauses, monkeypatch, provider, engine):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(dspy.LMError, match=f"{provider.upper()}_API_KEY"):
        ask(SelfConsistent(chain()), server.lm(f"{provider}/m", model_type="chat", engine=engine))
    assert (server.bodies, pauses) == ([], [])


@pytest.mark.parametrize("engine", ["litellm", "lm15"])
@pytest.mark.parametrize("model", ["hosted_vllm/m", "openai/m"])
def test_a_dead_server_is_named_at_once(call, pauses, model, engine):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        with pytest.raises(dspy.LMTransportError, match=f"Can't connect to {url}"):
            call(SelfConsistent(chain()), dspy.LM(model, "chat", api_base=url, api_key=KEY, engine=engine))
    assert pauses == []


def test_a_vllm_model_with_no_address_is_sent_nowhere(monkeypatch):
    sent = []
    monkeypatch.delenv("HOSTED_VLLM_API_BASE", raising=False)
    monkeypatch.setattr("litellm.acompletion", lambda **arguments: sent.append(arguments))
    with pytest.raises(dspy.LMNotConfiguredError, match="api_base"):
        ask(exactly(3), dspy.LM("hosted_vllm/m", engine="litellm"))
    assert sent == []
