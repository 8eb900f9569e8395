"""The tuning that a mechanism declares. Only a `Tuning` counts: a plugin may have its own."""

import copy
import inspect

import attrs

from incentive_arena.errors import InputError
from incentive_arena.protocol.parameters import Tuning, parameter_fields
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.registry.specs import plain

_OWN = "_declared_tuning"


def with_tuning[Policy: CompensationPolicy](policy: Policy, tuning: Tuning) -> Policy:
    """A copy of `policy` that declares the tuning behind its values."""
    if not (isinstance(policy, CompensationPolicy) and isinstance(tuning, Tuning)):
        raise InputError(f"with_tuning takes a policy and a Tuning, got {policy!r} and {tuning!r}")
    preset = copy.copy(policy)
    vars(preset)[_OWN] = tuning
    return preset


def declared_tuning(played: object, registered: object) -> Tuning | None:
    """What to record for `played`, which is `registered` or was made from it."""
    if not isinstance(played, CompensationPolicy):
        return None
    fields = parameter_fields(played)
    if preset := [each for each in (played, registered) if _OWN in vars(each)]:
        tuning, tuned = vars(preset[0])[_OWN], {name: getattr(preset[0], name) for name in fields}
    else:
        tuning = _of_class(type(played))
        tuned = {name: field.default for name, field in fields.items() if _has_default(field)}
    if not isinstance(tuning, Tuning):
        return None
    return tuning.before(k for k in tuned if plain(getattr(played, k)) != plain(tuned[k]))


def _of_class(kind: type) -> object:
    """Its attribute `tuning`, which an annotation turns into a field."""
    field = attrs.fields_dict(kind).get("tuning") if attrs.has(kind) else None
    return field.default if field else inspect.getattr_static(kind, "tuning", None)


def _has_default(field: attrs.Attribute[object]) -> bool:
    return field.default is not attrs.NOTHING and type(field.default) is not attrs.Factory
