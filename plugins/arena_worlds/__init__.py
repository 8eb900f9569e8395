"""The built-in user models, feature maps, scenarios and suites."""

from arena_worlds import changing, feature_maps, standard, users, wild
from arena_worlds.data.scenarios import Arms, Ratings
from incentive_arena import FeatureMap, Scenario, Suite, UserModel, hookimpl

__all__ = ["Arms", "Ratings"]


@hookimpl
def arena_user_models() -> dict[str, UserModel]:
    return {
        "myopic": users.Myopic(),
        "logit": users.Logit(),
        "forgetful": users.Forgetful(),
        "biased": users.Biased(),
        "money-scaled": users.MoneyScaled(),
        "inflating": users.Inflating(),
        "informed": users.Informed(),
        "sample-mean": users.SampleMean(),
        "public-record": changing.crowd.PublicRecord(),
    }


@hookimpl
def arena_feature_maps() -> dict[str, FeatureMap]:
    return {
        "random-projection": feature_maps.RandomProjection(),
        "indices": feature_maps.Indices(),
        "useless-features": feature_maps.UselessFeatures(),
        "private-attributes": feature_maps.PrivateAttributes(),
        "identity": feature_maps.Identity(),
    }


@hookimpl
def arena_scenarios() -> dict[str, Scenario]:
    return {
        **standard.SCENARIOS,
        **changing.SCENARIOS,
        **wild.SCENARIOS,
        "ratings": Ratings(),
        "arms": Arms(),
    }


@hookimpl
def arena_suites() -> dict[str, Suite]:
    return standard.SUITES | wild.SUITES | {"field": changing.SUITE}
