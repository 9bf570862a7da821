"""Through the real Router, to servers that fail on cue."""

import asyncio
import copy
import json
import pickle
import random
import time
import traceback
from contextlib import ExitStack

import dspy
import litellm
import pytest
from litellm.router_api import ChangeSet
from litellm.types.router import Deployment

from sc_adapters.cli import main
from sc_modules import SelfConsistent
from sc_modules.programs.calibration.setups import setup_of
from sc_modules.sampling import faults
from sc_modules.sampling.routed_lm import RoutedLM
from tests.programs.test_backtracking import OPENING, QUESTION, REST, SERVERS, serving
from tests.support.chat_server import ChatServer, agreeing, choice, completion, error
from tests.support.programs import ask, chain, exactly, program, votes

KEY = "not-a-real-key-123456"
MODEL = "hosted_vllm/m"

# LiteLLM silences these itself, but pytest resets the filters.
pytestmark = pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")


@pytest.fixture
def servers():
    random.seed(0)
    with ExitStack() as running:
        yield [running.enter_context(ChatServer()) for _ in range(3)]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    seen = []
    monkeypatch.setattr(faults, "backoff", lambda *args: seen.append(args) or 0)
    return seen


def routed(servers, **options):
    return RoutedLM(MODEL, [server.url for server in servers], **{"cache": False} | options)


def router(servers, params=(), **options):
    each = [{"model": MODEL, "api_base": server.url, **dict(params)} for server in servers]
    return litellm.Router([{"model_name": "group", "litellm_params": one} for one in each], **options)


def loads(servers):
    """Each server's requests since the last look."""
    counts = [len(server.bodies) for server in servers]
    for server in servers:
        server.bodies.clear()
    return counts


def two_stages(between=lambda: None, first=None):
    def forward(self, question):
        self.first(question=question)
        between()
        return self.second(question=f"{question} again")

    return program(forward, first=first or chain(), second=chain())


def test_a_wave_is_one_request_with_n_and_log_probabilities(call, servers):
    report = call(exactly(8), routed(servers, api_key=KEY)).consistency
    [(body, headers)] = [
        pair for server in servers for pair in zip(server.bodies, server.headers, strict=True)
    ]
    assert (body["model"], body["n"], body["logprobs"]) == ("m", 8, True)
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert (report.cost.requests, report.cost.input_tokens, report.cost.output_tokens) == (1, 100, 80)
    assert {(sample.mean_logprob, sample.model) for sample in report.samples} == {(-0.5, MODEL)}


@pytest.mark.parametrize("strategy", ["simple-shuffle", "least-busy"])
def test_a_questions_waves_stages_and_inner_votes_share_a_replica(call, servers, strategy):
    own = router(servers, routing_strategy=strategy)
    lm, module = RoutedLM("group", own, cache=False), SelfConsistent(two_stages(first=exactly(2)))
    for _ in range(3):
        cost = call(module, lm).consistency.cost
        assert sorted(loads(servers)) == [0, 0, cost.requests]
        assert cost.waves > 1
    own.retire()


def test_an_agents_turns_share_a_replica(call, servers):
    def respond(body):
        is_done = "Found it." in json.dumps(body["messages"])
        name, arguments = ("submit", {"answer": "4"}) if is_done else ("look", {})
        calls = {"tool_calls": [{"name": name, "args": arguments}]}
        text = json.dumps({"next_thought": "Go on.", "tool_calls": calls})
        return completion([choice(message={"role": "assistant", "content": text})] * body["n"])

    def look() -> str:
        return "Found it."

    for server in servers:
        server.respond = respond
    lm, agent = routed(servers), SelfConsistent(dspy.ReAct("question -> answer", [look]))
    for _ in range(3):
        with dspy.context(adapter=dspy.JSONAdapter(use_native_function_calling=False)):
            result = call(agent, lm)
        assert (result.answer, sorted(loads(servers))) == ("4", [0, 0, result.consistency.cost.requests])
        assert len(result.consistency.decisions) == 2


def test_different_questions_spread(servers):
    lm = routed(servers)
    for row in range(20):
        ask(exactly(1), lm, question=str(row))
    assert min(loads(servers)) >= 2


def test_a_backtrack_continues_its_prefix_on_the_same_replica(servers):
    for server in servers:
        server.respond = serving(next(iter(SERVERS.values())))
    lm = routed(servers)
    for _ in range(4):
        assert ask(exactly(1), lm, question=QUESTION).reasoning == OPENING + REST
        assert [server.bodies[1]["continue_final_message"] for server in servers if server.bodies] == [True]
        assert sorted(loads(servers)) == [0, 0, 2]


def test_a_backtrack_moves_on_too(servers):
    respond = serving(next(iter(SERVERS.values())))
    for server in servers:
        server.respond = lambda body, own=server: error(500, "Oops.") if own.bodies[1:] else respond(body)
    assert ask(exactly(1), routed(servers, num_retries=0), question=QUESTION).reasoning == OPENING + REST
    assert sorted(loads(servers)) == [0, 1, 2]


def test_a_rejected_feature_is_dropped_without_leaving_the_replica(servers):
    for server in servers:
        server.respond = lambda body: (
            error(500, "n_cmpl is over the slots") if body["n"] > 2 else agreeing(body)
        )
    result = ask(exactly(8), routed(servers))
    assert (votes(result), sorted(loads(servers))) == ([8], [0, 0, result.consistency.cost.requests])


def test_a_question_whose_replica_dies_moves_on_with_no_lost_vote(call, servers, pauses):
    killed = []

    def kill_the_one_in_use():
        if not killed:
            killed.append(next(server for server in servers if server.bodies))
            killed[0].kill()

    result = call(exactly(1, two_stages(kill_the_one_in_use)), routed(servers, num_retries=0))
    assert (votes(result), result.consistency.cost.requests, pauses) == ([1], 3, [])
    assert sorted(loads(servers)) == [0, 1, 1]


def test_a_dead_replica_is_named_once_rested_and_used_again(servers, caplog):
    live, dead, _ = servers
    dead.kill()
    lm = RoutedLM("group", own := router([live, dead], cooldown_time=600), cache=False)
    requests = [ask(exactly(3), lm).consistency.cost.requests for _ in range(10)]
    assert sorted(requests) == [1] * 9 + [2]
    assert sum(dead.url in record.getMessage() for record in caplog.records) == 1
    own.retire()

    lm = RoutedLM("group", router([live, dead], cooldown_time=0.05), cache=False)
    while ask(exactly(1), lm).consistency.cost.requests == 1:
        pass
    with ChatServer(port=dead.server_port) as revived:
        deadline = time.monotonic() + 60
        while not revived.bodies and time.monotonic() < deadline:
            ask(exactly(1), lm)
        assert revived.bodies


def test_a_hung_replica_is_rested(servers):
    live, hung, _ = servers
    ask(exactly(1), live.lm())
    hung.seconds = 600
    own = router([live], {"weight": 1})
    lm = RoutedLM("group", own, cache=False)
    added = {"model": MODEL, "api_base": hung.url, "timeout": 0.3, "weight": 10**6}
    own.apply(ChangeSet(upsert=[Deployment(model_name="group", litellm_params=added)]))
    assert votes(ask(exactly(3), lm)) == [3]
    assert hung.disconnected.wait(30)
    [(_, rest)] = own.health().cooldowns.get_active_cooldowns(list(lm.engine.replicas.deployments), None)
    assert rest["cooldown_time"] >= 1.2


def test_the_last_live_replica_is_retried_though_the_router_rests_it(servers, pauses):
    live, *dead = servers
    live.respond = lambda body: error(429, "Slow down.") if len(live.bodies) < 4 else agreeing(body)
    for server in dead:
        server.kill()
    result = ask(exactly(4), routed(servers))
    assert (votes(result), result.consistency.cost.requests) == ([4], 6)


def test_the_routers_own_retries_and_fallbacks_send_nothing(servers):
    *failing, other = servers
    for server in failing:
        server.respond = lambda body: error(500, "Oops.")
    own = router(failing, {"num_retries": 3}, num_retries=3, default_fallbacks=["other"])
    spare = {"model": MODEL, "api_base": other.url}
    own.apply(ChangeSet(upsert=[Deployment(model_name="other", litellm_params=spare)]))
    with pytest.raises(dspy.LMServerError):
        ask(SelfConsistent(chain()), RoutedLM("group", own, cache=False, num_retries=2))
    assert loads(servers) == [2, 2, 0]


def test_a_replica_that_the_router_rules_out_is_never_asked(servers):
    failing, blocked, _ = servers
    failing.respond = lambda body: error(500, "Oops.")
    own = router([failing])
    barred = {"litellm_params": {"model": MODEL, "api_base": blocked.url}, "model_info": {"blocked": True}}
    own.apply(ChangeSet(upsert=[Deployment(model_name="group", **barred)]))
    with pytest.raises(dspy.LMServerError):
        ask(exactly(2), RoutedLM("group", own, cache=False, num_retries=1))
    assert failing.bodies
    assert not blocked.bodies


def test_the_router_hears_of_successes_so_that_a_stray_error_rests_no_replica(servers):
    lm = RoutedLM("group", own := router(servers[:2]), cache=False)
    for server in servers:
        server.respond = lambda body, own=server: (
            agreeing(body) if len(own.bodies) % 4 else error(500, "Oops.")
        )
    for _ in range(40):
        ask(exactly(1), lm)
    assert min(loads(servers[:2])) >= 16
    assert own.health().cooldowns.get_active_cooldowns(list(lm.engine.replicas.deployments), None) == []


def test_a_bad_request_goes_to_one_replica_only(servers):
    for server in servers:
        server.respond = lambda body: error(404, "The model does not exist.")
    with pytest.raises(dspy.LMUnsupportedModelError):
        ask(SelfConsistent(chain()), routed(servers))
    assert sum(loads(servers)) == 1


def test_when_all_are_dead_each_is_named_at_once(call, servers, pauses):
    lm = routed(servers)
    for server in servers:
        server.kill()
    for _ in range(2):
        with pytest.raises(dspy.LMTransportError, match="Can't connect") as raised:
            call(SelfConsistent(chain()), lm)
        assert all(server.url in str(raised.value) for server in servers)
    assert pauses == []


def test_it_works_with_no_wrapper(call, servers):
    lm = routed(servers, num_retries=0)
    for server in servers[1:]:
        server.kill()
    assert [call(chain(), lm).answer for _ in range(4)] == ["4"] * 4
    assert (lm.history[-1]["usage"]["total_tokens"], "logprobs" in lm.supported_params) == (110, True)


def test_it_streams_with_no_wrapper(servers):
    async def last():
        with dspy.context(lm=routed(servers)):
            return [piece async for piece in dspy.streamify(chain())(question="q")][-1]

    assert asyncio.run(last()).answer == "4"


@pytest.mark.parametrize("module", [chain, lambda: exactly(2)])
def test_a_key_that_a_replica_echoes_is_not_in_the_error(servers, module):
    servers[0].respond = lambda body: error(401, f"Incorrect API key provided: {KEY}")
    with pytest.raises(dspy.LMAuthError) as raised:
        ask(module(), RoutedLM("group", router(servers[:1], {"api_key": KEY})))
    assert KEY not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("own_router", [False, True])
def test_it_is_copied_with_its_key_and_saved_without(servers, tmp_path, own_router):
    servers[0].url = servers[0].url.replace("://", f"://me:{KEY}@")
    lm = RoutedLM("group", router(servers, {"api_key": KEY}), cache=False, max_tokens=9)
    module = exactly(2)
    module.set_lm(lm if own_router else routed(servers, api_key=KEY, max_tokens=9))
    assert (
        module.deepcopy().get_lm().engine is copy.deepcopy(module).get_lm().engine is module.get_lm().engine
    )
    module.save(path := tmp_path / "saved.json")
    pickled = pickle.dumps(module.get_lm())
    assert KEY not in path.read_text() + str(pickled) + repr(vars(module.get_lm()))
    (loaded := exactly(2)).load(path, allow_unsafe_lm_state=True)
    assert votes(loaded(question="q")) == votes(ask(exactly(2), pickle.loads(pickled))) == [2]
    assert {
        body.get("max_tokens") or body["max_completion_tokens"] for s in servers for body in s.bodies
    } == {9}


def test_the_first_saved_format_loads(servers):
    state = {
        "_dspy_lm_class": "sc_modules.sampling.routed_lm.RoutedLM",
        "format": 1,
        "cache": False,
        "num_retries": 1,
    }
    state["client"] = [{"model": MODEL, "api_base": servers[0].url, "timeout": 30}]
    assert votes(ask(exactly(2), RoutedLM.load_state(state))) == [2]
    with pytest.raises(ValueError, match="later release"):
        RoutedLM.load_state(state | {"format": 2})


def test_a_calibration_outlasts_a_change_of_replicas_but_not_of_model(servers):
    def setup(lm):
        module = exactly(2, lms=[lm])
        return setup_of(module.program, module.options, {})

    assert setup(routed(servers)) == setup(routed(servers[:1], api_key=KEY))
    assert setup(routed(servers)) != setup(RoutedLM("hosted_vllm/other", [servers[0].url]))


def test_it_adds_no_global_callback(servers):
    callbacks = list(litellm.callbacks)
    ask(exactly(2), routed(servers))
    assert litellm.callbacks == callbacks


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda servers: RoutedLM(MODEL, []), "one or more addresses"),
        (lambda servers: RoutedLM(MODEL, servers[0].url), "a list"),
        (lambda servers: RoutedLM(MODEL, ["localhost:8000"]), "such as http"),
        (lambda servers: routed(servers, api_base=servers[0].url), "no api_base"),
        (lambda servers: RoutedLM("typo", router(servers)), r"no model_name 'typo'.*'group'"),
        (lambda servers: RoutedLM("group", router(servers, {"seed": 1})), "sets seed"),
        (lambda servers: RoutedLM("group", router(servers, {"extra_body": {"top_k": 1}})), "sets top_k"),
        (lambda servers: RoutedLM("group", router(servers, default_litellm_params={"top_p": 0.1})), "top_p"),
        (
            lambda servers: RoutedLM(
                "group", router(servers, {"top_p": 0.9}, default_litellm_params={"top_p": 0.1})
            ),
            "top_p",
        ),
        (lambda servers: routed(servers, model_type="responses"), "model_type='chat'"),
    ],
)
def test_a_mistake_is_named(servers, make, message):
    with pytest.raises(ValueError, match=message):
        make(servers)


@pytest.mark.parametrize("module", [chain, lambda: exactly(2)])
@pytest.mark.parametrize(
    "make",
    [
        lambda servers, options: routed(servers, **options),
        lambda servers, options: RoutedLM("group", router(servers, options), cache=False),
        lambda servers, options: RoutedLM(
            "group", router(servers, default_litellm_params=options), cache=False
        ),
    ],
)
def test_the_users_headers_reach_the_replica(server, module, make):
    ask(module(), make([server], {"headers": {"x-gateway-key": KEY, "User-Agent": "mine"}}))
    assert [server.headers[0][name] for name in ("x-gateway-key", "User-Agent")] == [KEY, "mine"]
    assert server.headers[0]["x-litellm-session-id"]


def test_it_takes_the_options_that_a_single_server_was_given(server):
    assert votes(ask(exactly(2), routed([server], model_type="chat", engine="litellm"))) == [2]


def test_a_routers_defaults_decide_where_a_saved_model_sends_its_prompts(servers):
    own = router(servers[:1], default_litellm_params={"api_base": servers[1].url})
    lm = RoutedLM("group", own, cache=False)
    for one in (lm, pickle.loads(pickle.dumps(lm))):
        ask(exactly(2), one)
        assert loads(servers) == [0, 1, 0]


def test_a_password_with_an_at_sign_is_not_saved():
    lm = RoutedLM(MODEL, ["http://me:first@second@127.0.0.1:1/v1"])
    assert lm.dump_state()["client"] == [{"model": MODEL, "api_base": "http://127.0.0.1:1/v1"}]


def test_a_replica_that_joins_with_a_greedy_setting_gets_no_request(servers):
    own = router(servers[:1])
    lm = RoutedLM("group", own, cache=False)
    greedy = {"model": MODEL, "api_base": servers[1].url, "extra_body": {"top_k": 1}}
    first = [one["model_info"]["id"] for one in own.registry().deployments()]
    own.apply(ChangeSet(upsert=[Deployment(model_name="group", litellm_params=greedy)], delete=first))
    with pytest.raises(dspy.LMError, match="sets top_k"):
        ask(exactly(2), lm)
    assert loads(servers) == [0, 0, 0]


def test_a_deployments_temperature_does_not_collapse_the_samples(servers):
    ask(exactly(2), RoutedLM("group", router(servers[:1], {"temperature": 0})))
    assert servers[0].bodies[0]["temperature"] == 0.7


@pytest.mark.parametrize("model", [MODEL, "litellm_proxy/m"])
def test_a_gateway_is_given_one_session_for_each_question(server, model):
    lm, sessions = server.lm(model, api_key=KEY), []
    for _ in range(2):
        ask(SelfConsistent(two_stages(first=exactly(2))), lm)
        sessions += {headers["x-litellm-session-id"] for headers in server.headers}
        server.headers.clear()
    assert len(sessions) == len(set(sessions)) == 2


def test_the_command_line_takes_several_addresses(servers, capsys):
    for server in servers[1:]:
        server.kill()
    addresses = [part for server in servers for part in ("--api-base", server.url)]
    assert main(["ask", "What is 2 + 2?", "--json", "--model", MODEL, "--timeout", "60", *addresses]) == 0
    assert json.loads(capsys.readouterr().out)["answer"] == "4"
