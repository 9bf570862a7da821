"""Check derivatives, integrals, finite sums and limits in one variable."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from sc_modules.core.answers.maths import Node
from sc_modules.core.answers.maths.evaluation import variables
from sc_modules.core.steps.exact import estimates
from sc_modules.core.steps.exact.assertion import as_asserted
from sc_modules.core.steps.exact.chains import Chain, Link, chains
from sc_modules.core.steps.exact.derivatives import compared
from sc_modules.core.steps.exact.findings import DOUBT, overall, refuted, verified
from sc_modules.core.steps.exact.sides import Side, source, tree
from sc_modules.core.steps.exact.values import same, value, written
from sc_modules.core.steps.verifier import Finding

_CUE = re.compile(r"\\(?:int|sum|lim|frac\{d)|∫|∑|/d|'(?:\(| ?=)|ive of|gral of")
_SPOKEN = re.compile(
    r"\b[Tt]he (derivative|integral) of ([^=\n]{1,80}?)(?: with respect to \W{0,2}x\W{0,2})? is "
)
_BOUND = r"(\{ (?:[^{}]|\{[^{}]*\})+ \}|\S+)"
_LETTER = r"([a-z]|\\theta)"
_DERIVATIVE = re.compile(rf"\\frac \{{ d \}} \{{ d {_LETTER} \}} (.+)")
_PRIMED = re.compile(r"([a-z]) ('(?: ')?)(?: \( ([a-z]) \))?|\\frac \{ d ([a-z]) \} \{ d ([a-z]) \}")
_INTEGRAL = re.compile(rf"\\int(?: _ {_BOUND} \^ {_BOUND})? (.+) d {_LETTER}")
_SUM = re.compile(rf"\\sum _ \{{ ([a-z]) = ([^{{}}]+) \}} \^ {_BOUND} (.+)")
_LIMIT = re.compile(
    rf"\\lim _ \{{ {_LETTER} (?:\\to|\\rightarrow|→) ([^{{}}^]+?)(?: \^ (?:\{{ )?([-+])(?: \}})?)? \}} (.+)"
)
_TRIED_LENGTHS = range(5, 17)


@dataclass(frozen=True)
class Calculus:
    def verify(self, question: str, steps: Sequence[str]) -> list[Finding | None]:
        if not any(map(_CUE.search, steps)):
            return [None] * len(steps)
        functions = _Functions()
        for chain in chains(question):
            functions.record(chain)
        return [overall(list(_findings(steps, at, functions))) for at in range(len(steps))]


class _Functions:
    """The right sides of "f(x) = ..." and "y = ...". A name with two definitions has none."""

    def __init__(self) -> None:
        self.bodies: dict[str, Side | None] = {}

    def record(self, chain: Chain) -> None:
        head = re.fullmatch(r"([a-z](?: ')?)(?: \( [a-z] \))?", source(chain.sides[0].tokens))
        if head and chain.relations[0] == "=":
            body, known = chain.sides[1], self.bodies.get(head[1], chain.sides[1])
            is_sure = body.whole and not re.match(r"\W*(?:for|if|when)\b", chain.after(12))
            self.bodies[head[1]] = body if known and known.node == body.node and is_sure else None


def _findings(steps: Sequence[str], at: int, functions: _Functions) -> Iterator[Finding | None]:
    for chain in chains(_SPOKEN.sub(_in_symbols, steps[at])):
        for index, side in enumerate(chain.sides[:-1]):
            # What is asked for is compared with the first side after it that is an ordinary expression.
            later = chain.sides[index + 1 : index + 5]
            result = next((one for one in later if one.node and "]_" not in one.text), None)
            if result and set(chain.relations) == {"="} and len(side.tokens) < 150:
                finding = _checked(Link(side, "=", result), functions)
                is_sure = side.whole and result.whole and not re.search(r"log|\.\d", side.text + result.text)
                is_doubtful = finding and finding.verdict == "refuted" and not is_sure
                yield DOUBT if is_doubtful else as_asserted(finding, chain, steps, at)
        functions.record(chain)


def _in_symbols(found: re.Match[str]) -> str:
    body = re.sub(r"\$|\\[()]", "", found[2])
    return rf"\frac{{d}}{{d x}}({body}) = " if found[1] == "derivative" else rf"\int {body} d x = "


def _checked(link: Link, functions: _Functions) -> Finding | None:
    text, claimed = source(link.left.tokens), _read(source(link.right.tokens))
    if not claimed:
        return None
    try:
        if found := _DERIVATIVE.fullmatch(text):
            return _derivative(link, _operand(found[2]), claimed, tree(found[1]))
        if found := _PRIMED.fullmatch(text):
            body = functions.bodies.get(found[4] or f"{found[1]} {found[2]}"[:-2])
            name = tree(found[3] or found[5] or "x")
            return (
                _derivative(link, _read(source(body.tokens)), claimed, name)
                if body and body.letters
                else None
            )
        if found := _INTEGRAL.fullmatch(text):
            return _integral(link, found, claimed)
        if found := _SUM.fullmatch(text):
            return _sum(link, found, claimed)
        return _limit(link, found, claimed) if (found := _LIMIT.fullmatch(text)) else None
    except OverflowError:
        return None


def _read(text: str) -> Node | None:
    return tree(re.sub(r"\blog(?! _)", "ln", text))


def _operand(text: str) -> Node | None:
    """None where the operator's reach is unclear, as in "d/dx x^2 + 3"."""
    node = _read(text)
    is_unclear = node and (node[0] in ("+", "-") or (node[0] in ("*", "factors") and node[1][0] == "group"))
    return None if is_unclear else node


def _derivative(link: Link, body: Node | None, claimed: Node, name: Node | None) -> Finding | None:
    if not body or not name or not variables(body) | variables(claimed) <= {name}:
        return None
    if not (result := compared(body, claimed, name)):
        return None
    # A number may be the derivative's value at one point.
    return None if not result[0] and not variables(claimed) else _verdict(link, *result)


def _integral(link: Link, found: re.Match[str], claimed: Node) -> Finding | None:
    body, name = _read(found[3]), tree(found[4])
    if not body or not name or not variables(body) <= {name}:
        return None
    if found[1]:
        low, high = value(_constant(found[1])), value(_constant(found[2]))
        if low is None or high is None or variables(claimed):
            return None
        return _estimated(link, estimates.definite_integral(body, name, low, high), claimed, 1e-7)
    if claimed[0] == "+" and claimed[2] in (("symbol", "C"), ("symbol", "c")):
        claimed = claimed[1]
    if variables(claimed) != {name} or not (result := compared(claimed, body, name)):
        return None
    if result[0]:
        return _verdict(link, True, "")
    return refuted(f"{link.left.text} isn't {link.right.text}, whose derivative is {result[1]}")


def _sum(link: Link, found: re.Match[str], claimed: Node) -> Finding | None:
    # An index named i or e would be read as the constant.
    index, low, high = ("symbol", "«index»"), value(_constant(found[2])), tree(found[3])
    term = _operand(" ".join("«index»" if part == found[1] else part for part in found[4].split()))
    if (
        not term
        or low is None
        or not high
        or not variables(term) | variables(claimed) <= {index, *variables(high)}
    ):
        return None
    names = variables(high)
    # Whole-number angles may be in degrees.
    if re.search("sin|cos|tan|cot", found[4]) and not re.search("°|pi", found[4]):
        return None
    if len(names) > 1 or index in variables(claimed):
        return None
    wrong = []
    places = [dict.fromkeys(names, Fraction(length)) for length in _TRIED_LENGTHS] if names else [{}]
    for place in places:
        end, stated = value(high, place), value(claimed, place)
        total = None if end is None else estimates.finite_sum(term, index, low, end, place)
        if total is None or stated is None:
            return None
        if not same(total, stated):
            wrong.append(written(total) + "".join(f" for {name[1]} = {n}" for name, n in place.items()))
    # "The sum up to n = 55" is an equation for n, and a formula may be meant only for even n.
    if wrong and (len(wrong) < len(places) or variables(claimed) != names):
        return None
    return _verdict(link, not wrong, "".join(wrong[:1]))


def _limit(link: Link, found: re.Match[str], claimed: Node) -> Finding | None:
    name, body = tree(found[1]), _operand(found[4])
    if not name or not body or variables(body) != {name} or variables(claimed):
        return None
    if "infty" in found[2] or "∞" in found[2]:
        return _estimated(
            link, estimates.limit(body, name, None, (-1 if "-" in found[2] else 1,)), claimed, 1e-5
        )
    target, signs = value(_constant(found[2])), {"+": (1,), "-": (-1,)}.get(found[3], (1, -1))
    return (
        None
        if target is None
        else _estimated(link, estimates.limit(body, name, target, signs), claimed, 1e-5)
    )


def _constant(text: str) -> Node | None:
    node = tree(text)
    return None if not node or variables(node) else node


def _estimated(link: Link, estimate: float | None, claimed: Node, tolerance: float) -> Finding | None:
    stated = value(claimed)
    if estimate is None or stated is None:
        return None
    gap = abs(estimate - stated) / (abs(stated) or 1)
    if tolerance < gap and math.isclose(estimate, stated, rel_tol=100 * tolerance, abs_tol=100 * tolerance):
        return DOUBT
    return _verdict(link, gap <= tolerance, f"about {round(estimate, 5):.5g}")


def _verdict(link: Link, holds: bool, actual: str) -> Finding:
    left, right = link.left.text, link.right.text
    return verified(f"{left} is {right}") if holds else refuted(f"{left} is {actual}, not {right}")
