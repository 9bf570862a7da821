"""Give `dspy.streamify`'s listeners the winner's fields. No sample streams while it may still lose."""

from asyncio import AbstractEventLoop
from collections.abc import Sequence
from functools import partial

import dspy
from dspy.streaming import StreamResponse
from dspy.streaming.messages import sync_send_to_stream

from sc_modules.core.text import as_text
from sc_modules.sampling.run import TraceStep
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps


def tell_listeners(winner: Sequence[TraceStep], loop: AbstractEventLoop | None) -> Steps[None]:
    if not (stream := dspy.settings.send_stream):
        return
    for step in winner:
        for listener in dspy.settings.stream_listeners:
            field, is_done = listener.signature_field_name, listener.stream_end and not listener.allow_reuse
            if listener.predict is not step.predictor or is_done or step.outputs.get(field) is None:
                continue
            listener.stream_start = listener.stream_end = True
            value = step.outputs[field]
            text = str(value) if isinstance(value, dspy.Reasoning | dspy.Code) else as_text(value)
            response = StreamResponse(listener.predict_name, field, text, is_last_chunk=True)
            if loop:
                scope = Scope(None, None)
                yield from scope.result(scope.in_task(partial(stream.send, response), loop))
            else:
                sync_send_to_stream(stream, response)
