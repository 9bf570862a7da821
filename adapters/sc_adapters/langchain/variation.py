"""Make a chat model's request an independent draw. The rules are those of `sc_modules.sampling.variation`."""

from typing import Any

import dspy

from sc_adapters.langchain.interception import Request
from sc_adapters.langchain.views import view
from sc_modules.sampling.variation import Features, varied_settings

_REJECTED = (400, 422)
_PASSED_ON = ("_kwargs", "_request_fields")


def varied(
    request: Request, features: Features, temperature: float | None, rollout: object, n: int
) -> Request:
    def vary(settings: dict[str, Any]) -> dict[str, Any]:
        changed = varied_settings(settings, features, temperature, rollout)
        if (seed := settings.get("random_seed")) is not None:
            changed["random_seed"] = vary({"seed": seed})["seed"]
        for field, more in settings.items():
            if field.endswith(_PASSED_ON) and isinstance(more, dict):
                changed[field] = {name: one for name, one in vary(more).items() if name != "n"}
        return changed

    own = dict(request.model)
    fields = dict.fromkeys(own) | vary(own) | {"cache": False, "disable_streaming": True}
    fields["streaming"] = False
    if _has_n(request):
        fields["n"] = n if n > 1 or own["n"] else None
    changes = {name: fields[name] for name in own if fields[name] is not own[name]}
    # A model with no such field is offered the temperature as an argument.
    settings = vary(request.settings if "temperature" in own else {"temperature": None} | request.settings)
    settings = {name: one for name, one in settings.items() if name not in ("n", "stream")}
    return request._replace(model=view(request.model, changes), settings=settings)


def takes_n(request: Request) -> bool:
    model: Any = request.model
    if hasattr(model, "takes_n"):
        return bool(model.takes_n)
    # OpenAI's integration parses only the first choice of a structured reply. Its Responses API has no `n`.
    settings = getattr(model, "model_kwargs", None) or {}
    settings = settings | request.settings
    uses_responses = hasattr(model, "_use_responses_api") and model._use_responses_api(settings)
    return _has_n(request) and "response_format" not in settings and not uses_responses


def _has_n(request: Request) -> bool:
    """A field of that name with another default is something else, such as a counter."""
    field = type(request.model).model_fields.get("n")
    return field is not None and field.default in (None, 1)


def after(features: Features, error: Exception, n: int) -> Features | None:
    """Fewer features, if the provider may have rejected one of them."""
    if getattr(error, "status_code", None) in _REJECTED:
        error = dspy.LMInvalidRequestError(str(error))
    return features.after(error, n, limited=False) if isinstance(error, dspy.LMError) else None
