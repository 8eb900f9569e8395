"""A mechanism's own record of the tuning behind its values."""

import attrs
import pytest

from arena_mechanisms import arena_compensation_policies
from incentive_arena import (
    CompensationPolicy,
    InputError,
    Offer,
    Row,
    Tuning,
    compare,
    sweep,
    verify,
    with_tuning,
)
from incentive_arena.api.experiment import one_mechanism
from incentive_arena.registry.registry import Registry

PRESET = Tuning(120, "standard, seeds 32")
TINY = {"scenarios": "paper", "horizon": 5, "seeds": 1, "jobs": 1}
PLUGIN = """
import attrs
from incentive_arena import CompensationPolicy, Offer, Tuning, hookimpl, with_tuning

class Idle(CompensationPolicy):
    def offer(self, round):
        return Offer.none()

@attrs.frozen
class Plain(Idle):
    tuning = Tuning(12345, "wild")
    scale: float = 1.0

@attrs.frozen
class Annotated(Idle):
    tuning: Tuning = Tuning(7, "paper")
    scale: float = 1.0

class Disowned(Plain):
    tuning = None

@attrs.frozen
class OwnField(Idle):
    tuning: float = 0.5

class OwnProperty(Idle):
    tuning = property(lambda self: 1 / 0)

@hookimpl
def arena_compensation_policies():
    return {
        "plain": Plain(),
        "bold": Plain(scale=2.0),
        "retuned": with_tuning(Plain(scale=3.0), Tuning(48, "field")),
        "annotated": Annotated(),
        "disowned": Disowned(),
        "own-field": OwnField(),
        "own-field-tuned": with_tuning(OwnField(0.7), Tuning(24, "field")),
        "own-property": OwnProperty(),
    }
"""


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    file = tmp_path_factory.mktemp("declared") / "declared.py"
    file.write_text(PLUGIN)
    return Registry.load(file, third_party=False)


@pytest.mark.parametrize(
    ("spec", "tuning", "parameters"),
    [
        ("plain", Tuning(12345, "wild"), {"scale": 1}),
        ("plain:scale=1", Tuning(12345, "wild"), {"scale": 1}),
        ("plain:scale=5", Tuning(12345, "wild (before a change to scale)"), {"scale": 5}),
        ("bold", Tuning(12345, "wild (before a change to scale)"), {"scale": 2}),
        ("retuned", Tuning(48, "field"), {"scale": 3}),
        ("retuned:scale=5", Tuning(48, "field (before a change to scale)"), {"scale": 5}),
        ("annotated", Tuning(7, "paper"), {"scale": 1}),
        ("disowned", None, {"scale": 1}),
        ("own-field:tuning=2", None, {"tuning": 2}),
        ("own-field-tuned", Tuning(24, "field"), {"tuning": 0.7}),
        ("own-property", None, {}),
    ],
)
def test_a_declaration_is_found_and_is_no_parameter(registry, spec, tuning, parameters):
    found = one_mechanism(registry, spec)
    assert (found.spec, found.tuning) == (spec, tuning)
    assert registry.parameters(found.instance) == parameters


def test_an_instance_from_a_script_keeps_its_spec_and_its_declaration(registry):
    @attrs.frozen
    class Unregistered(CompensationPolicy):
        tuning = Tuning(9, "paper")

        def offer(self, round):
            return Offer.none()

    built_in, mine = arena_compensation_policies(), Tuning(30, "mine")
    preset = built_in["ilinucb-infogap-tuned"]
    changed = Tuning(120, "standard, seeds 32 (before a change to width)")
    for instance, spec, tuning in [
        (preset, "ilinucb-infogap-tuned", PRESET),
        (attrs.evolve(preset, width=0.5), "ilinucb-infogap-tuned:width=0.5", changed),
        (with_tuning(built_in["bonus-menu"], mine), "bonus-menu", mine),
        (built_in["bonus-menu"], "bonus-menu", None),
        (Unregistered(), None, Tuning(9, "paper")),
    ]:
        found = one_mechanism(registry, instance)
        assert (found.spec, found.tuning) == (spec, tuning)
    with pytest.raises(InputError, match="takes a policy and a Tuning"):
        with_tuning(preset, 120)


def test_results_record_the_presets_unless_a_row_has_its_own_and_still_verify(tmp_path):
    own = Tuning(12345, "wild")
    presets = ["bonus-menu-tuned", "ilinucb-infogap-tuned", "ilinucb-nogap-tuned"]
    results = compare([*presets, "bonus-menu", Row("bonus-menu-tuned:cap=2", "again", own)], **TINY)
    assert [m.tuning for m in results.mechanisms] == [PRESET, PRESET, PRESET, None, own]
    for format in ("table", "markdown", "latex", "html"):
        assert "12,345" in results.render(format)
    results.save(tmp_path / "results.json")
    assert verify(tmp_path / "results.json", jobs=1).differences == ()


def test_a_sweep_keeps_the_trials_and_names_what_it_changed():
    rows = [Row("bonus-menu-tuned:cap=2", "own", Tuning(48, "wild")), "ilinucb-infogap-tuned"]
    swept = sweep(rows, vary={"mechanism.regularization": [0.5]}, **TINY)
    assert [m.tuning for m in swept.points[0].results.mechanisms] == [
        Tuning(48, "wild (before a change to regularization)"),
        Tuning(120, "standard, seeds 32 (before a change to regularization)"),
    ]
