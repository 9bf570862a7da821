"""Calibrate a gate's thresholds, with no tool that has side effects ever run."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace

import dspy

from sc_modules.core.calibration.sizes import fewest_examples
from sc_modules.core.gating import Decision
from sc_modules.core.gating.thresholds import ToolCalibration, tool_thresholds
from sc_modules.errors import CalibrationError
from sc_modules.programs.agents.agent_call import AgentCall
from sc_modules.programs.agents.hooks import Hooks
from sc_modules.programs.agents.tool_gate import ToolGate
from sc_modules.programs.calibration.examples import Examples
from sc_modules.programs.calibration.grading import Grader
from sc_modules.programs.calibration.progress import Progress
from sc_modules.programs.calibration.setups import gate_setup
from sc_modules.sampling import Job


def calibrate_gate(
    gate: ToolGate,
    examples: Examples,
    grader: Grader,
    risk: float,
    delta: float,
    threads: int,
    progress: bool,
) -> ToolGate:
    result: ToolGate = dspy.Module.deepcopy(gate)
    shown, graded = Progress("Calibrating", len(examples), progress), []
    pool = ThreadPoolExecutor(threads)
    try:
        tries = [pool.submit(copy_context().run, _first_action, result, one) for one in examples.values()]
        for example, tried in zip(examples.values(), tries, strict=True):
            if decision := tried.result():
                outputs = {"tool": decision.call.name, "arguments": decision.call.arguments}
                graded.append((decision, grader.is_right(example, outputs)))
            shown.advance()
    finally:
        pool.shutdown(cancel_futures=True)
    tools = tool_thresholds(graded, risk=risk, delta=delta)
    inputs = next(iter(examples.values())).inputs().toDict()
    result.calibration = ToolCalibration(
        tools=tools, setup=gate_setup(result.program, result.options, inputs, result.gate)
    )
    unmet = [f"{name} ({one.wrong} of {one.calls} wrong)" for name, one in tools.items() if not one.guarantee]
    needed = fewest_examples(risk, delta)
    message = (
        f"These examples don't show that risk={risk:g} can be met for {', '.join(unmet)}, whose calls now "
        f"run only if approved. A tool needs at least {needed} unanimous calls, with none wrong."
    )
    if len(unmet) == len(tools):
        no_calls = "No example led to a call that isn't read-only, so there is nothing to calibrate."
        raise CalibrationError(message if tools else no_calls, module=result)
    if unmet:
        warnings.warn(message, stacklevel=3)
    return result


class _Reached(BaseException):
    """Ends the run before the call is made. It isn't an `Exception`, so no agent catches it and goes on."""


def _first_action(gate: ToolGate, example: dspy.Example) -> Decision | None:
    def stop(decision: Decision) -> None:
        if decision.is_action:
            raise _Reached(decision)

    gating = replace(gate.gate, min_samples=gate.gate.max_samples), Hooks(on_decision=stop, is_dry_run=True)
    job = Job(gate.program, example.inputs().toDict())
    try:
        with dspy.context(trace=[]):
            AgentCall(job, gate.options, gate._slots, gating=gating).run()
    except _Reached as reached:
        decision: Decision = reached.args[0]
        return decision
    except (dspy.AdapterParseError, ValueError) as error:
        # An agent that can't get as far as a call makes none, in use as here.
        if not (isinstance(error, dspy.AdapterParseError) or str(error).startswith("ReAct failed")):
            raise
    return None
