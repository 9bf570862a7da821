import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import weibull_min

from sc_modules import MissingEvidenceError, Sample
from sc_modules.core import voting
from sc_modules.core.voting.weibull import high_posteriors


class Compass:
    """Embeds a rationale that begins with an angle, in degrees."""

    def embed(self, texts):
        angles = np.radians([float(text.split()[0]) for text in texts])
        return np.column_stack([np.cos(angles), np.sin(angles)])


FILTERS = [voting.NeighbourFilter, voting.IsolationForestFilter, voting.OneClassSVMFilter]
VOTERS = [voting.Majority(), voting.Perplexity(), voting.PerplexityConsistency(), voting.RPC()]
VOTERS += [kind(Compass()) for kind in (voting.CentroidProximity, voting.SemanticConsensus, *FILTERS)]


def likely(*chances):
    return [Sample.of("A", f"path {at}", math.log(chance)) for at, chance in enumerate(chances)]


def pointing(*angles):
    return [Sample.of("A", f"{angle}", -1) for angle in angles]


def test_the_likeliest_path_has_all_the_weight():
    assert voting.Perplexity().weigh(likely(0.5, 0.8, 0.2)) == pytest.approx([0, 0.8, 0])


def test_a_repeated_path_counts_once():
    first, second = likely(0.6, 0.5)
    assert voting.PerplexityConsistency().weigh([first, first, second]) == pytest.approx([0.3, 0.3, 0.5])


def test_rpc_prunes_the_low_cluster_and_normalises():
    high = [0.88, 0.89, 0.9, 0.91, 0.92]
    weights = voting.RPC().weigh(likely(0.1, 0.15, 0.2, *high))
    assert weights == pytest.approx([0, 0, 0, *(chance / 4.5 for chance in high)])


def test_the_mixture_matches_a_fit_of_scipys_own_densities():
    def parts(p):
        return p[0] * weibull_min.pdf(values, p[1], scale=p[3]), (1 - p[0]) * weibull_min.pdf(
            values, p[2], scale=p[4]
        )

    random = np.random.default_rng(0)
    values = np.concatenate([0.4 * random.weibull(4, 80), 0.8 * random.weibull(12, 120)])
    fit = minimize(lambda p: -np.log(sum(parts(p))).sum(), [0.4, 4, 12, 0.4, 0.8], method="Nelder-Mead").x
    assert high_posteriors(values) == pytest.approx(parts(fit)[1] / sum(parts(fit)), abs=0.01)


def test_centroid_proximity_is_the_total_distance_over_ones_own():
    # The centroid of (1, 0), (1, 0) and (-1, 0) is (1/3, 0), at distances 2/3, 2/3 and 4/3.
    assert voting.CentroidProximity(Compass()).weigh(pointing(0, 0, 180)) == pytest.approx([4, 4, 2])


def test_semantic_consensus_sums_cosines():
    assert voting.SemanticConsensus(Compass()).weigh(pointing(0, 60, 120)) == pytest.approx([1, 2, 1])


@pytest.mark.parametrize("kind", FILTERS[:2])
def test_a_filter_drops_the_outlier(kind):
    weights = kind(Compass()).weigh(pointing(*range(9), 80))
    assert (weights[-1], weights[2:7]) == (0, [1] * 5)


def test_the_svm_may_drop_one_in_a_hundred():
    assert voting.OneClassSVMFilter(Compass()).weigh(pointing(*[0] * 299, 80)) == [1] * 299 + [0]


def test_a_later_voter_sees_only_what_a_filter_kept():
    samples = [Sample.of("A", f"{angle}", math.log(0.5 + angle / 200)) for angle in (*range(9), 80)]
    combined = voting.Combined([voting.NeighbourFilter(Compass()), voting.Perplexity()])
    assert combined.weigh(samples) == pytest.approx([0] * 8 + [0.54, 0])


@pytest.mark.parametrize("voter", VOTERS, ids=lambda voter: type(voter).__name__)
@pytest.mark.parametrize(
    "samples", [pointing(5), pointing(*[5] * 6), [Sample.of(at, f"{at * 9}", -at) for at in range(6)]]
)
def test_one_identical_and_all_different_samples_have_a_winner(voter, samples):
    assert voting.count(samples, voter).groups[0].weight > 0


@pytest.mark.parametrize("voter", VOTERS, ids=lambda voter: type(voter).__name__)
@settings(max_examples=8)
@given(
    drawn=st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 80), st.floats(-700, 0)), min_size=1),
    random=st.randoms(),
)
def test_no_voter_depends_on_the_order(voter, drawn, random):
    samples = [Sample.of(answer, str(angle), logprob) for answer, angle, logprob in drawn]
    one, other = (voting.count(order, voter) for order in (samples, random.sample(samples, len(samples))))
    assert (one.winner.answer, one.groups[0].weight) == (other.winner.answer, other.groups[0].weight)


@pytest.mark.parametrize("voter", VOTERS[1:], ids=lambda voter: type(voter).__name__)
def test_a_voter_without_its_input_says_so(voter):
    with pytest.raises(MissingEvidenceError, match=f"{type(voter).__name__} needs .*1 of the samples"):
        voter.weigh([*pointing(1, 2), Sample.of("A")])
