"""The proofs are model-written, and the thresholds were chosen with them in view."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_modules.core.answers import Field
from sc_modules.core.steps.proofs import SameArgument
from sc_modules.evidence import SentenceEmbedder

# Each statement has three paraphrases of one argument, and then two other arguments.
PROOFS = {
    "Prove that the square root of 2 is irrational.": [
        "Suppose sqrt(2) = p/q in lowest terms. Then p^2 = 2q^2, so p^2 is even and hence p is even. "
        "Write p = 2k. Then q^2 = 2k^2, so q is even too. This contradicts lowest terms, so sqrt(2) "
        "is irrational.",
        r"Assume for contradiction that $\sqrt{2} = \frac{a}{b}$ with $a, b$ coprime integers. "
        "Squaring gives $a^2 = 2b^2$. Thus $a$ is even, say $a = 2c$. Substituting, $4c^2 = 2b^2$, "
        "i.e. $b^2 = 2c^2$, and $b$ is even as well. Both being even contradicts coprimality. Hence "
        r"$\sqrt2$ is not rational.",
        "If it were rational, we could write it as m/n where m and n have no common factor. Squaring "
        "both sides, 2n^2 = m^2. So m must be even: m = 2r. Then n^2 = 2r^2 and n must be even. So 2 "
        "is a common factor of m and n, a contradiction.",
        "The polynomial x^2 - 2 is monic with integer coefficients. By the rational root theorem any "
        "rational root is an integer dividing 2. None of 1, -1, 2, -2 is a root. So sqrt(2) is "
        "irrational.",
        "The continued fraction of sqrt(2) is [1; 2, 2, 2, ...], which never terminates. A rational "
        "number has a finite continued fraction by the Euclidean algorithm. Therefore sqrt(2) is "
        "irrational.",
    ],
    "Prove that there are infinitely many primes.": [
        "Suppose there are only finitely many primes p_1, ..., p_n. Let N be their product plus one. "
        "N leaves remainder 1 when divided by each of them. But N has a prime factor, which is not in "
        "the list. This is a contradiction.",
        "Assume the list of all primes is finite. Multiply them all together and add 1. No prime on "
        "the list divides the resulting number, since the remainder is always 1. Yet every integer "
        "above 1 has a prime divisor. So the list was incomplete, a contradiction.",
        r"Given any finite set of primes $q_1, \dots, q_k$, consider $M = q_1 q_2 \cdots q_k + 1$. "
        "Some prime $q$ divides $M$. If $q$ were one of the $q_i$, it would divide both $M$ and the "
        "product, hence divide 1, which is absurd. So no finite set contains all primes.",
        "The Fermat numbers F_n = 2^(2^n) + 1 are pairwise coprime, because each is 2 more than the "
        "product of the earlier ones. Each has a prime factor, and these are all distinct. So there "
        "are infinitely many primes.",
        "The harmonic series diverges. By Euler's product formula it equals the product of 1/(1 - "
        "1/p) over the primes. A finite product would converge. So there are infinitely many primes.",
    ],
    "Prove that 1 + 2 + ... + n = n(n+1)/2.": [
        "We use induction on n. For n = 1 both sides equal 1. Assume the formula holds for k. Adding "
        "k + 1 gives k(k+1)/2 + (k+1) = (k+1)(k+2)/2. This is the formula for k + 1.",
        r"Base case: when $n=1$, the sum is $1 = \frac{1 \cdot 2}{2}$. Inductive step: suppose "
        r"$1+\dots+m = \frac{m(m+1)}{2}$. Then $1+\dots+m+(m+1) = \frac{m(m+1)}{2} + (m+1) = "
        r"\frac{(m+1)(m+2)}{2}$. By induction the claim holds for all $n$.",
        "The claim is true for n = 1. If it holds for n, then the sum up to n + 1 is n(n+1)/2 + "
        "(n+1), which simplifies to (n+1)(n+2)/2. So by mathematical induction it holds for every "
        "positive integer.",
        "Write the sum S forwards and backwards and add the two rows. Each of the n columns adds up "
        "to n + 1. So 2S = n(n+1), and S = n(n+1)/2.",
        "Count the handshakes among n + 1 people. Choosing two people gives n(n+1)/2. The k-th person "
        "to arrive shakes k - 1 hands, which gives the sum on the left.",
    ],
    "Prove that if n is odd then n^2 is odd.": [
        "Let n = 2k + 1. Then n^2 = 4k^2 + 4k + 1 = 2(2k^2 + 2k) + 1. So n^2 is odd.",
        "Since n is odd, there is an integer m with n = 2m + 1. Squaring, n^2 = (2m + 1)^2 = 4m^2 + "
        "4m + 1. This is one more than an even number, so it is odd.",
        "Write $n = 1 + 2j$ for an integer $j$. Expanding the square gives $4j^2+4j+1$, which equals "
        "$2(2j^2+2j)+1$ and has the form of an odd number.",
        "Suppose that n^2 is even. Then the prime 2 divides n * n, so by Euclid's lemma it divides n. "
        "That contradicts n being odd.",
        "The product n(n+1) = n^2 + n of consecutive integers is even. Subtracting the odd number n "
        "from an even number leaves an odd number.",
    ],
}
ROOT = next(iter(PROOFS))


def labels(statement, proofs, embedder=None):
    return list(SameArgument(embedder).group(proofs, Field("proof", str, statement)).labels)


def sizes(statement, proofs, embedder=None):
    found = labels(statement, proofs, embedder)
    return [found.count(label) for label in found]


@pytest.mark.parametrize("embedder", [None, SentenceEmbedder()], ids=["words", "embedder"])
@pytest.mark.parametrize("statement", PROOFS)
def test_paraphrases_of_an_argument_agree_and_other_arguments_do_not(statement, embedder):
    assert sizes(statement, PROOFS[statement], embedder) == [3, 3, 3, 1, 1]


def test_a_list_of_steps_agrees_with_the_same_argument_as_text_in_another_order():
    first, second, *rest = PROOFS[ROOT][0].split(". ")
    assert sizes(ROOT, [PROOFS[ROOT][0], [second, first, *rest]]) == [2, 2]


@pytest.mark.parametrize(
    "stub",
    [
        "",
        "Obvious.",
        "This is a well-known, standard result, and the details are left as an exercise for the reader.",
        "We must prove that the square root of 2 is irrational. Clearly it is irrational. QED",
        "I'm sorry, after several attempts I could not find a complete argument of olympiad quality.",
        "I cannot provide a rigorous proof, though numerical experiments with decimal expansions suggest it.",
    ],
)
def test_stubs_restatements_and_refusals_do_not_agree_even_with_themselves(stub):
    assert sizes(ROOT, [stub] * 3) == [1, 1, 1]


@pytest.mark.parametrize(
    "ending",
    ["sqrt(2) is rational.", "sqrt(2) is not irrational.", "the statement is false."],
)
def test_one_argument_with_opposite_conclusions_is_two_answers(ending):
    opposite = PROOFS[ROOT][0].replace("sqrt(2) is irrational.", ending)
    assert sizes(ROOT, [*PROOFS[ROOT][:3], opposite]) == [3, 3, 3, 1]


@pytest.mark.parametrize(
    ("a", "b", "size"),
    [
        (r"So it is $\boxed{4}$.", r"Hence $\boxed{5}$.", 1),
        ("So the minimum is 4.", "Therefore the smallest value equals 5. QED", 1),
        (r"So it is $\boxed{4}$.", "The minimum is 6.", 1),
        (r"So it is $\boxed{4}$.", r"The answer is $\frac{8}{2}$.", 2),
    ],
)
def test_proofs_agree_only_if_their_final_answers_do(a, b, size):
    argument = (
        "By the AM-GM inequality the terms' mean is at least their geometric mean, with equality at x = 2. "
    )
    assert sizes("Find the minimum of x + 4/x for x > 0.", [argument + a, argument + b]) == [size, size]


@given(st.permutations(range(7)))
def test_the_order_of_the_proofs_decides_nothing(order):
    proofs = [*PROOFS[ROOT], "Obvious.", "Obvious."]
    expected = sizes(ROOT, proofs)
    assert sizes(ROOT, [proofs[at] for at in order]) == [expected[at] for at in order]


@given(st.text(), st.lists(st.text() | st.lists(st.text()) | st.integers(), max_size=3))
def test_any_values_get_a_label_each(statement, values):
    assert len(labels(statement, values)) == len(values)
