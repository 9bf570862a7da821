"""Fit the default voter and confidence on half of the pools' questions, and test them on the other half.

Each task counts equally. With --write, the package's two `fitted.json` files are replaced.
"""

import argparse
import json
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.pools import BARE, FAMILIES, TASKS, WITH_TEXT, Draw, draws
from sc_modules.core.confidence import DEFAULT_THRESHOLD, ConfidenceModel, signals
from sc_modules.core.measures import auroc, calibration_error
from sc_modules.core.policy import Policy
from sc_modules.core.replay import replay
from sc_modules.core.stopping import Settled
from sc_modules.core.voting import ByEvidence, Majority, Tally
from sc_modules.core.voting.evidence import merits

MERITS = ("step_consistency", "logical_flow", "doubt", "logprob")
# Bounds that hold whatever the data say. Models differ so much in length that its weight doesn't transfer,
# and one pool has log-probabilities, so they are left out.
SIGNALS = {"votes": (0, None), "length": (-0.1, 0)}
SIGNALS |= dict.fromkeys(("against", "answers", "guessable", "brief", "working", "flow"), (None, 0))
PENALTY = 0.01

Outcomes = list[tuple[Tally, bool]]


def fit_voter(tasks: list[list[Draw]]) -> dict[str, float]:
    """A conditional logit: the chance that an answer is the right one goes as a power of its weight."""
    votes = []
    for task in tasks:
        for draw in task:
            (poll := draw.poll(Majority())).recount(draw.samples[:5])
            groups = [group.members for group in poll.tally.groups]
            if len(groups) > 1 and any(draw.right[members[0]] for members in groups):
                voting = [(rank, at) for rank, members in enumerate(groups) for at in members]
                found = merits([poll.tally.samples[at] for _, at in voting])
                table = np.array([[own.get(name, 0) for name in MERITS] for own in found])
                right = np.array([draw.right[members[0]] for members in groups])
                votes.append((table, np.array([rank for rank, _ in voting]), right, 1 / len(task)))

    def loss(fitted: np.ndarray) -> float:
        total = PENALTY * (fitted[1:] ** 2).sum()
        for table, ranks, right, share in votes:
            odds = np.bincount(ranks, np.exp(table @ fitted[1:])) ** fitted[0]
            total -= share * np.log(odds[right].sum() / odds.sum())
        return total

    return dict(zip(MERITS, minimize(loss, [2] + [0] * len(MERITS)).x[1:].round(2).tolist(), strict=True))


def outcomes(task: list[Draw], voter: ByEvidence) -> Outcomes:
    """Each question where the default rule stops, and at five samples."""
    found = []
    for draw in task:
        replay(draw.samples, stopped := draw.poll(voter), Policy(2, 16, 0, Settled()))
        (five := draw.poll(voter)).recount(draw.samples[:5])
        found += [(poll.tally, draw.right[poll.returned]) for poll in (stopped, five) if poll.tally.groups]
    return found


def table_of(task: Outcomes) -> np.ndarray:
    rows = (({one.name: one.value for one in signals(tally)}, right) for tally, right in task)
    return np.array(
        [[1, *(known.get(name, 0) for name in SIGNALS), right, 1 / len(task)] for known, right in rows]
    )


def fit_confidence(tables: list[np.ndarray]) -> ConfidenceModel:
    rows = np.vstack(tables)
    table, right, share = rows[:, :-2], rows[:, -2], rows[:, -1]

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        odds = table @ fitted
        value = share @ (np.logaddexp(0, odds) - right * odds) + PENALTY * fitted[1:] @ fitted[1:]
        return value, table.T @ (share * (expit(odds) - right)) + 2 * PENALTY * np.r_[0, fitted[1:]]

    bounds = [(None, None), *SIGNALS.values()]
    intercept, *weights = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(2).tolist()
    return ConfidenceModel(intercept=intercept, weights=dict(zip(SIGNALS, weights, strict=True)))


def kin(task: str) -> set[str]:
    """The tasks that share questions or a model with this one."""
    circles = (
        {"GSM8K", "GSM8K, Llama", "SVAMP, Llama", "SVAMP, Llama, terse"},
        {"MATH-500", "MATH, Gemini", "GPQA", "GPQA, bare", "AIME", "x128"},
        {"Dates", "Last letters", "Last letters, bare"},
    )
    return next(circle for circle in circles if task in circle)


def measures(model: ConfidenceModel, task: Outcomes) -> str:
    chances, right = np.array([(model.estimate(tally).chance, is_right) for tally, is_right in task]).T
    passed = chances >= DEFAULT_THRESHOLD
    return (
        f"{auroc(right, chances):.2f} | {calibration_error(right, chances):.2f} | "
        f"{(chances - right).mean():+.2f} | {1 - right[passed].mean():.0%} of {passed.mean():.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--test", action="store_true", help="also leave each task out, and test on it")
    options = parser.parse_args()
    fitting = {
        task: list(draws(options.data, task, False, 800 if task in FAMILIES | BARE else 250))
        for task in TASKS
    }
    voter = ByEvidence(fit_voter([fitting[task] for task in (*WITH_TEXT, "SVAMP, Llama, terse")]))
    tables = {task: table_of(outcomes(drawn, voter)) for task, drawn in fitting.items()}
    model = fit_confidence(list(tables.values()))
    print(voter.weights, model, sep="\n")
    if options.write:
        for package, fitted in (
            ("voting", voter.weights),
            ("confidence", model.model_dump(exclude_defaults=True)),
        ):
            Path(str(files(f"sc_modules.core.{package}")), "fitted.json").write_text(
                json.dumps(fitted, indent=2) + "\n"
            )
    if not options.test:
        return
    heads = "AUROC | Calibration error | Overconfidence | Wrong, of passed"
    print(f"| Task | {heads} | {heads} |\n" + "| --- " * 9 + "|")
    for task in TASKS:
        unseen = outcomes(
            list(draws(options.data, task, True, 800 if task in FAMILIES | BARE else 250)), voter
        )
        without = fit_confidence([table for name, table in tables.items() if name not in kin(task)])
        print(f"| {task} | {measures(model, unseen)} | {measures(without, unseen)} |", flush=True)


if __name__ == "__main__":
    main()
