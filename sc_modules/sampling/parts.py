"""Find a program's modules and tools. This is done on every call."""

from collections import deque
from typing import Any

import dspy

_HOLDERS = (dspy.BaseModule, dspy.Tool, list, tuple, dict)


def parts(program: dspy.Module, kind: Any = (dspy.BaseModule, dspy.Tool)) -> list[tuple[str, Any]]:
    """As `named_sub_modules`, which also reads every entry of every history, and so slows with each call."""
    found, queue, seen = [], deque[tuple[str, Any]]([("program", program)]), {id(program)}
    while queue:
        path, part = queue.popleft()
        if isinstance(part, kind):
            found.append((path, part))
        for form, name, child in _children(part):
            if id(child) not in seen:
                seen.add(id(child))
                queue.append((path + form.format(name), child))
    return found


def _children(part: Any) -> list[tuple[str, object, Any]]:
    """Each is listed at once, since another call may be writing to the program."""
    items: list[tuple[Any, Any]]
    if isinstance(part, dspy.BaseModule):
        form, items = ".{}", [one for one in list(vars(part).items()) if one[0] != "history"]
    elif isinstance(part, dspy.Tool):
        return []
    else:
        form, items = "[{}]", list(part.items() if isinstance(part, dict) else enumerate(part))
    return [(form, name, one) for name, one in items if type(one) is not str and isinstance(one, _HOLDERS)]
