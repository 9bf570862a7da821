"""Stop a sample before it does what can't be repeated, or can't be varied."""

from typing import Any, NoReturn

from langchain_core.callbacks import BaseCallbackHandler

from sc_adapters.langchain.interception import Request, answering
from sc_modules.core.text import one_line
from sc_modules.errors import UnsupportedProgramError
from sc_modules.sampling import Run

RUNS_TOOLS = (
    "Every sample would run its tools again. Wrap only the parts with no tools, and give an agent "
    "ToolGateMiddleware. Call a harmless lookup as a plain function."
)
_HARMLESS_TOOLS = ("function", "custom", "web_search", "file_search", "tool_search")


class Guard(BaseCallbackHandler):
    raise_error = run_inline = True

    def __init__(self, run: Run) -> None:
        self._run = run
        self.unvaried: object = None
        """What answers the sample's calls until one has been varied and is being sent."""
        self._unparsed: dict[int, ValueError] = {}
        """By how many calls the sample had made."""

    @property
    def failure(self) -> BaseException | None:
        """One that no later call made good. A default in its place would make failures agree."""
        return next(iter(self._run.failed_calls.values()), self._unparsed.get(self._run.calls))

    def refuse(self, why: str) -> NoReturn:
        """The objection stands even if the runnable catches it."""
        self._run.objection = UnsupportedProgramError(why)
        raise self._run.objection

    def check(self, request: Request) -> None:
        tools = [tool for tool in request.settings.get("tools") or () if isinstance(tool, dict)]
        kinds = [str(tool.get("type") or "function") for tool in tools]
        if request.settings.get("mcp_servers") or getattr(request.model, "mcp_servers", None):
            kinds.append("mcp")
        if hosted := [kind for kind in kinds if not kind.startswith(_HARMLESS_TOOLS)]:
            self.refuse(
                f"The provider may run the tool {one_line(hosted[0], 60)!r} itself, once a sample and before "
                "any vote. Offer it as a function tool instead."
            )

    def on_chain_error(self, error: BaseException, **more: Any) -> None:
        # What LangChain's parsers, pydantic, json and int all raise.
        if isinstance(error, ValueError) and self._run.calls:
            self._unparsed.setdefault(self._run.calls, error)

    def on_tool_start(self, serialized: dict[str, Any], *details: Any, **more: Any) -> None:
        self.refuse(f"The runnable calls the tool {serialized.get('name')!r}. {RUNS_TOOLS}")

    def on_chat_model_start(self, *details: Any, **more: Any) -> None:
        if answering.get() in (None, self.unvaried):
            self.refuse(
                "A model was called in a way that can't be varied. Use a chat model's invoke or ainvoke, "
                "not stream, and start any thread with contextvars.copy_context().run."
            )

    on_llm_start = on_chat_model_start
