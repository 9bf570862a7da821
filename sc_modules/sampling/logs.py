"""Show once a call the warnings that DSPy would give once a sample."""

import logging

import dspy

SETTING = "sc_modules_warned"


class _OncePerCall(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        seen: dict[str, logging.LogRecord] | None = dspy.settings.get(SETTING)
        return seen is None or seen.setdefault(record.getMessage(), record) is record


for _name in ("dspy.predict.predict", "dspy.adapters.json_adapter"):
    logging.getLogger(_name).addFilter(_OncePerCall())
