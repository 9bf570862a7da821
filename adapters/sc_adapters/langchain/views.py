"""Show a chat model with some settings changed, and the rest of its state still its own.

A copy would lose whatever the model stores as it runs. One that steps through a list of replies
would give every sample the first.
"""

from abc import ABCMeta
from functools import lru_cache
from typing import Any

from langchain_core.language_models import BaseChatModel

_read, _write = object.__getattribute__, object.__setattr__
_STATE = ("__dict__", "__pydantic_private__", "__pydantic_extra__")


def view(model: BaseChatModel, changes: dict[str, Any]) -> BaseChatModel:
    model, earlier = _link(model) or (model, {})
    viewed: BaseChatModel = object.__new__(_viewing(model.__class__))
    for name in _STATE:
        _write(viewed, name, _read(model, name))
    _write(viewed, "__pydantic_fields_set__", model.model_fields_set | changes.keys())
    _write(viewed, "_sc_link", (model, earlier | changes))
    return viewed


def _link(model: object) -> tuple[BaseChatModel, dict[str, Any]] | None:
    """The model behind a view, and the changes. A copy of a view has none: it is a model of its own."""
    try:
        link: tuple[BaseChatModel, dict[str, Any]] = _read(model, "_sc_link")
    except AttributeError:
        return None
    return link


def _get(viewed: Any, name: str) -> Any:
    if link := _link(viewed):
        model, changes = link
        if name in changes:
            return changes[name]
        if name == "__dict__":
            return _Values(vars(model), changes)
        if name == "__class__":
            return model.__class__
    return _read(viewed, name)


class _Values(dict[str, Any]):
    """A view's `__dict__`, which pydantic dumps and assigns to."""

    def __init__(self, shared: dict[str, Any], changes: dict[str, Any]) -> None:
        super().__init__(shared | changes)
        self._shared, self._changes = shared, changes

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        # A new name is a cached property's, whose value may come from the changes.
        is_shared = name in self._shared and name not in self._changes
        (self._shared if is_shared else self._changes)[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@lru_cache(256)
def _viewing(kind: Any) -> Any:
    def assign(viewed: Any, name: str, value: Any) -> None:
        model, changes = _link(viewed) or (viewed, {})
        if name in changes:
            changes[name] = value
        else:
            kind.__setattr__(model, name, value)

    members = {"__slots__": ("_sc_link",), "__getattribute__": _get, "__setattr__": assign}
    # Past pydantic's metaclass, which would build the schema again.
    return ABCMeta.__new__(type(kind), kind.__name__, (kind,), members | {"__module__": kind.__module__})
