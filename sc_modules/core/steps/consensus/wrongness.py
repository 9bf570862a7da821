"""The evidence that a solution is wrong somewhere."""

from statistics import fmean

from sc_modules.core.steps.consensus.panel import Panel
from sc_modules.core.steps.consensus.solutions import Solution


def wrongness_signals(ours: Solution, panel: Panel, is_refuted: bool) -> dict[str, float]:
    allies = Panel(member for member in panel.members if member[0].agrees_with(ours))
    rivals = Panel(member for member in panel.members if not member[0].agrees_with(ours))
    support = [panel.support[claim.value] for claim in ours.claims if claim.is_result]
    sources = panel.shares(lambda sibling: sibling.sources - ours.sources)
    links = frozenset().union(*(sibling.links for sibling, _ in panel))
    return ours.flaws | {
        "constant": 1.0,
        "has a refuted step": is_refuted,
        "best sibling with its answer": allies.best,
        "share with its answer": len(allies.members) / len(panel.members),
        "best sibling with another answer": rivals.best,
        "share that goes past its answer": sum(share for sibling, share in panel if sibling.goes_past(ours)),
        "mean support for its results": fmean(support or [0]),
        "share that uses a number it leaves out": max(sources.values(), default=0),
        "share that gets another value from the same givens": _clash(ours, panel),
        "combines givens as no sibling does": not ours.links <= links,
        # Most errors leave something out, so a rival that does only part of our work says little.
        "share that combines only some of what it does": sum(
            share for sibling, share in panel if sibling.links < ours.links and not sibling.agrees_with(ours)
        ),
    }


def _clash(ours: Solution, panel: Panel) -> float:
    combined = panel.shares(lambda sibling: sibling.source_sets)
    return max(
        (
            combined[structure.sources] - panel.support[claim.value]
            for claim, structure in zip(ours.claims, ours.structures, strict=True)
            if structure.sources
        ),
        default=0,
    )
