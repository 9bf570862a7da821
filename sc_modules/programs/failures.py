"""Turn the errors of samples into lost votes, and choose the one to raise when no sample is left."""

from collections import Counter
from collections.abc import Sequence

import dspy

from sc_modules.core.samples import Failure, FailureKind
from sc_modules.core.text import as_text, one_line
from sc_modules.errors import TokenCapError, UnsupportedProgramError, UnusableReplyError
from sc_modules.sampling import Run
from sc_modules.sampling.faults import is_transient

_LONGEST_MESSAGE = 300
_MISCONFIGURED = (dspy.LMAuthError, dspy.LMConfigurationError, dspy.LMUnsupportedModelError)
_BUGS = (AttributeError, ImportError, NameError, TypeError, UnsupportedProgramError)


def failure_of(run: Run) -> Failure:
    error = run.error
    message = str(error) if isinstance(error, UnusableReplyError) else f"{type(error).__name__}: {error}"
    return Failure(kind=_kind(run), message=one_line(as_text(message), _LONGEST_MESSAGE))


def raise_misconfiguration(runs: Sequence[Run]) -> None:
    """A wrong name or key for one of several models would otherwise pass for disagreement."""
    for run in runs:
        if run.lm and isinstance(run.error, _MISCONFIGURED):
            raise run.error


def is_hopeless(runs: Sequence[Run], last_wave: Sequence[Run]) -> bool:
    """Whether more samples would only repeat an error: a dead server, say, or a bug in the program."""
    return bool(runs) and (
        all(map(_is_final, last_wave)) or all(isinstance(run.error, _BUGS) for run in runs)
    )


def commonest_error(runs: Sequence[Run]) -> BaseException:
    errors = [run.error for run in runs if run.error]
    commonest, _ = Counter(map(type, errors)).most_common(1)[0]
    return next(error for error in errors if type(error) is commonest)


def _is_final(run: Run) -> bool:
    error = run.error
    if not isinstance(error, dspy.LMError) or isinstance(error, dspy.LMUnexpectedError):
        return False
    return run.retried or not is_transient(error)


def _kind(run: Run) -> FailureKind:
    if run.late:
        return "out of time"
    if isinstance(run.error, TokenCapError):
        return "out of tokens"
    if isinstance(run.error, UnusableReplyError):
        return run.error.kind
    return "unparsed" if isinstance(run.error, dspy.AdapterParseError) else "error"
