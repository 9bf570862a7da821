import pytest

from sc_adapters.bench.methods import method_named, usual_names
from sc_modules import SelfConsistent
from sc_modules.core.confidence import VoteShare
from sc_modules.core.stopping import AdaptiveConsistency, ConSol, EarlyStopping, Fixed
from sc_modules.core.voting import RPC, Majority
from tests.support.programs import chain


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("default", {}),
        ("Default: effort=2", {"effort": 2}),
        ("default:max_samples=8,min_confidence=0.9", {"max_samples": 8, "min_confidence": 0.9}),
        ("rpc+default", {"voter": "rpc"}),
    ],
)
def test_the_default_is_the_modules_own(name, options):
    module = SelfConsistent(chain(), backtrack=False, **{"max_samples": 40, **options}).options
    method = method_named(name, 40, 0.7)
    assert (method.policy, method.voter, method.checks_steps) == (module.policy, module.voter, True)


@pytest.mark.parametrize(
    ("name", "voter", "rule", "most"),
    [
        ("fixed:5", Majority(), Fixed(), 5),
        ("adaptive_consistency:0.99", Majority(), AdaptiveConsistency(0.99), 40),
        ("esc:window=3", Majority(), EarlyStopping(3), 40),
        ("consol", Majority(), ConSol(), 40),
        ("rpc+fixed", RPC(), Fixed(), 40),
        ("rpc:8", RPC(), Fixed(), 8),
    ],
)
def test_a_baseline_checks_no_steps_and_trusts_its_vote_share(name, voter, rule, most):
    method = method_named(name, 40, 0.7)
    assert (method.voter, method.policy.stop, method.policy.max_samples) == (voter, rule, most)
    assert (method.policy.estimator, method.checks_steps) == (VoteShare(), False)


def test_a_voter_of_steps_has_them_checked():
    assert method_named("structured", 40, 0.7).checks_steps


def test_the_usual_fixed_sizes_end_at_what_was_recorded():
    assert [name for name in usual_names({8}) if "fixed" in name] == [
        "fixed:1",
        "fixed:3",
        "fixed:5",
        "fixed:8",
    ]
    assert [name for name in usual_names({2, 4}) if "fixed" in name] == ["fixed:1", "fixed:3", "fixed"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("best", "adaptive_consistency"),
        ("best+fixed", "majority"),
        ("fixed:64", "--max-samples, which is 40"),
        ("fixed:2.5", "whole number"),
        ("fixed:0", "greater than 0"),
        ("default:speed=2", "It has: effort"),
        ("default:effort=nan", "effort"),
        ("default:min_confidence=70", "at most 1"),
        ("esc:1", "window must be at least 2"),
        ("esc:2.5", "integer"),
    ],
)
def test_a_bad_name_says_what_would_do(name, cause):
    with pytest.raises(ValueError, match=f"The method .*{cause}"):
        method_named(name, 40, 0.7)
