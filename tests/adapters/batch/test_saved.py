import dspy
import pytest

from sc_adapters.batch import load_program
from sc_modules import SelfConsistent, ToolGate
from tests.programs.calibration.tasks import calibrated, model
from tests.support.agents import Bank
from tests.support.programs import chain, exactly

SIGNATURE = "passage, question -> answer: int"


@pytest.mark.parametrize("is_wrapped", [False, True])
@pytest.mark.parametrize(
    "program",
    [
        dspy.Predict(SIGNATURE),
        dspy.ChainOfThought(SIGNATURE),
        dspy.ChainOfThought(SIGNATURE, rationale_field_type=str),
    ],
)
def test_a_state_is_loaded_into_the_kind_of_program_that_saved_it(tmp_path, program, is_wrapped):
    (predictor,) = (program := program.deepcopy()).predictors()
    predictor.signature = predictor.signature.with_instructions("Be brief.")
    predictor.demos = [{"passage": "p", "question": "q", "answer": 1}]
    (SelfConsistent(program) if is_wrapped else program).save(tmp_path / "state.json")
    (loaded,) = load_program(tmp_path / "state.json", SIGNATURE).predictors()
    assert (loaded.demos, loaded.signature.instructions) == (predictor.demos, "Be brief.")
    kinds = [
        [(name, one.annotation) for name, one in it.signature.fields.items()] for it in (loaded, predictor)
    ]
    assert kinds[0] == kinds[1]


def test_a_state_of_other_fields_or_of_several_stages_is_refused(tmp_path):
    dspy.Predict("text -> label").save(path := tmp_path / "state.json")
    with pytest.raises(ValueError, match=r"other fields.*Text"):
        load_program(path)
    dspy.BestOfN(chain(), 2, lambda *given: 1, 1).save(path)
    with pytest.raises(ValueError, match="save_program=True"):
        load_program(path)


def test_a_states_model_never_answers_since_its_address_is_lost(tmp_path):
    program = chain()
    program.set_lm(dspy.LM("openai/private", api_base="http://127.0.0.1:1/v1"))
    program.save(path := tmp_path / "state.json")
    with dspy.context(lm=None), pytest.raises(ValueError, match="saved with openai/private"):
        load_program(path, allow_pickle=True)
    with dspy.context(lm=model()):
        assert [one.lm for one in load_program(path).predictors()] == [None]


def test_a_pickle_needs_trust_and_keeps_the_options_that_arent_given(tmp_path):
    exactly(3, voter="majority").save(path := tmp_path / "saved", save_program=True)
    with pytest.raises(ValueError, match="--allow-pickle"):
        load_program(path)
    saved = dspy.load(path, allow_pickle=True).options
    options = load_program(path, allow_pickle=True, max_concurrency=2).options
    assert options == saved.model_copy(update={"max_concurrency": 2})


@pytest.mark.parametrize("signature", ["question", "a b -> c", "question -> ", "q: nonsense -> a"])
def test_a_bad_signature_is_shown_a_good_one(signature):
    with pytest.raises(ValueError, match="must be like"):
        load_program(signature=signature)


def test_a_calibration_survives_either_way_of_saving(folder):
    module = calibrated(target=SelfConsistent(chain(), max_samples=4))
    module.save(folder.path / "state.json")
    module.save(folder.path / "saved", save_program=True)
    folder.write("question\neasy 99\n")
    for loaded in (
        load_program(folder.path / "state.json", max_samples=4),
        load_program(folder.path / "saved", allow_pickle=True, max_concurrency=2),
    ):
        folder.out.unlink(missing_ok=True)
        folder.run(model(), loaded)
        assert folder.lines[0]["consistency"]["guarantee"] == module.calibration.guarantee.model_dump()
    with pytest.raises(ValueError, match="differs in: calibration"):
        folder.run(model(), SelfConsistent(chain(), max_samples=4))


def test_an_option_never_takes_the_gate_off_a_saved_agent(tmp_path):
    ToolGate(Bank().agent()).save(tmp_path / "saved", save_program=True)
    assert isinstance(load_program(tmp_path / "saved", allow_pickle=True), ToolGate)
    with pytest.raises(ValueError, match="keeps its own options"):
        load_program(tmp_path / "saved", allow_pickle=True, max_samples=8)
