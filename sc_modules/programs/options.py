"""`SelfConsistent`'s options, checked once, when it is made."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import dspy
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    InstanceOf,
    ValidationError,
    field_validator,
    model_validator,
)

from sc_modules.catalogue import (
    checker_for,
    comparer_for,
    rule_for,
    scores_for,
    verifiers_for,
    voter_for,
    with_proofs,
)
from sc_modules.core.answers import Comparer
from sc_modules.core.backtracking import DEFAULT_LIMIT, DEFAULT_TRIGGER, Backtracking
from sc_modules.core.confidence import Estimator, default_model
from sc_modules.core.models import Entailer
from sc_modules.core.policy import DEFAULT_MIN_SAMPLES, Policy
from sc_modules.core.scores import Score
from sc_modules.core.steps.check import Checker
from sc_modules.core.steps.verifier import Verifier
from sc_modules.core.stopping import Settled, StoppingRule
from sc_modules.core.voting import Voter
from sc_modules.evidence import CrossEncoderEntailer
from sc_modules.evidence.loading import require_extra
from sc_modules.programs.judge import LanguageJudge
from sc_modules.programs.rationales import PROOF_NAMES
from sc_modules.programs.second_view import checked_view

MOST_SAMPLES = 1024

_Count = Annotated[int, Field(ge=1)]


class Options(BaseModel, frozen=True, strict=True, allow_inf_nan=False):
    max_samples: Annotated[_Count, Field(le=MOST_SAMPLES)]
    min_samples: _Count | None
    min_confidence: Annotated[float, Field(ge=0, le=1)]
    fields: Annotated[Sequence[str], Field(min_length=1)] | None
    temperature: Annotated[float, Field(ge=0.1, le=2)] | None
    lms: Annotated[Sequence[InstanceOf[dspy.BaseLM]], Field(min_length=1)] | None
    max_total_tokens: _Count | None
    max_seconds: Annotated[float, Field(gt=0, le=1e6)] | None
    max_concurrency: _Count
    prefix: Annotated[str, Field(pattern=r"^([A-Za-z]\w*)?$")]
    compare: Annotated[InstanceOf[Comparer], BeforeValidator(comparer_for)]
    voter: Annotated[InstanceOf[Voter], BeforeValidator(voter_for)]
    scores: Annotated[Sequence[InstanceOf[Score]], BeforeValidator(scores_for)]
    stop: Annotated[InstanceOf[StoppingRule], BeforeValidator(rule_for)]
    effort: Annotated[float, Field(ge=0.25, le=16)]
    reuse_prefixes: bool
    second_view: Annotated[Any, BeforeValidator(checked_view)]
    rationale: Sequence[str]
    sources: Sequence[str]
    check_steps: bool
    verifiers: Annotated[Sequence[InstanceOf[Verifier]], BeforeValidator(verifiers_for)]
    backtrack: Literal[True, False, "refuted", "disputed"]
    max_backtracks: Annotated[int, Field(ge=0, le=MOST_SAMPLES)] | None

    @classmethod
    def checked(cls, **options: Any) -> Self:
        try:
            return cls(**options)
        except ValidationError as error:
            problem = error.errors()[0]
        # The value is left out: a model given in the wrong form may hold a key.
        where = f"{problem['loc'][0]}: " if problem["type"] != "value_error" else ""
        raise ValueError(where + problem["msg"].removeprefix("Value error, ").replace("Input should", "must"))

    @field_validator("fields", "rationale", "sources", mode="before")
    @classmethod
    def _one_field_is_a_list_of_one(cls, fields: object) -> object:
        return [fields] if isinstance(fields, str) else fields

    @model_validator(mode="after")
    def _samples_fit(self) -> Self:
        if (self.min_samples or 0) > self.max_samples:
            raise ValueError(f"min_samples={self.min_samples} is above max_samples={self.max_samples}.")
        if self.effort != 1 and not isinstance(self.stop, Settled):
            raise ValueError("effort: it is a setting of the default stopping rule, and stop names another.")
        if len(self.lms or ()) > self.max_samples:
            raise ValueError(f"max_samples={self.max_samples} is too few to ask each of the lms once.")
        return self

    @model_validator(mode="after")
    def _checks_can_run(self) -> Self:
        for option in ("verifiers", "reuse_prefixes"):
            if getattr(self, option) and not self.check_steps:
                raise ValueError(f"{option}: it works on steps, and check_steps is False.")
        if sum(isinstance(one, LanguageJudge) for one in self.verifiers) > 1:
            raise ValueError("verifiers: give one LanguageJudge at most.")
        if self.sources:
            require_extra()
        return self

    @property
    def proof_names(self) -> frozenset[str]:
        """The outputs that, if they are voted on, are compared by their argument."""
        return PROOF_NAMES | set(self.rationale).difference(self.fields or ())

    @property
    def comparer(self) -> Comparer:
        return with_proofs(self.compare, self.proof_names)

    @property
    def checker(self) -> Checker:
        return checker_for([one for one in self.verifiers if not isinstance(one, LanguageJudge)])

    @property
    def judge(self) -> LanguageJudge | None:
        return next((one for one in self.verifiers if isinstance(one, LanguageJudge)), None)

    @property
    def entailer(self) -> Entailer | None:
        return CrossEncoderEntailer() if self.sources else None

    @property
    def verdict_names(self) -> tuple[str, str, str]:
        return f"{self.prefix}confidence", f"{self.prefix}hallucination", f"{self.prefix}consistency"

    @property
    def policy(self) -> Policy:
        # Every model is heard before the vote can stop.
        fewest = max(self.min_samples or DEFAULT_MIN_SAMPLES, len(self.lms or ()))
        rule = self.stop if self.effort == 1 else Settled(self.effort)
        return Policy(
            min(fewest, self.max_samples),
            self.max_samples,
            self.min_confidence,
            rule,
            self._backtracking,
            self.estimator,
            self.reuse_prefixes,
        )

    @property
    def estimator(self) -> Estimator:
        return default_model()

    @property
    def _backtracking(self) -> Backtracking | None:
        if not self.backtrack:
            return None
        limit = min(self.max_samples, DEFAULT_LIMIT) if self.max_backtracks is None else self.max_backtracks
        return Backtracking(DEFAULT_TRIGGER if self.backtrack is True else self.backtrack, limit)
