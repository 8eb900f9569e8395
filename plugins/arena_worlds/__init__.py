"""The built-in user models, feature maps, scenarios and suites."""

lazy import click

from arena_worlds import advice, changing, conformance, users, wild
from arena_worlds.fitted.scenarios import Arms, Ratings
from arena_worlds.market.customer import Customer
from arena_worlds.market.figures import Figure
from arena_worlds.market.scenario import Market
from arena_worlds.synthetic import feature_maps, standard
from incentive_arena import FeatureMap, Scenario, Suite, UserModel, hookimpl
lazy from arena_worlds.market.command import campaign_command, decide_command
lazy from arena_worlds.market.deciding import decide
lazy from arena_worlds.market.gains import gains
lazy from arena_worlds.market.reporting import campaign_report

__all__ = ["Arms", "Figure", "Market", "Ratings", "campaign_report", "decide", "gains", "users"]


@hookimpl
def arena_user_models() -> dict[str, UserModel]:
    return {
        "myopic": users.Myopic(),
        "logit": users.Logit(),
        "forgetful": users.Forgetful(),
        "biased": users.Biased(),
        "money-scaled": users.MoneyScaled(),
        "inflating": users.Inflating(),
        "habit-forming": users.HabitForming(),
        "whimsical": users.Whimsical(),
        "small-sum-blind": users.SmallSumBlind(),
        "deal-loving": users.DealLoving(),
        "informed": users.Informed(),
        "sample-mean": users.SampleMean(),
        "public-record": changing.crowd.PublicRecord(),
        "customer": Customer(),
        "follower": advice.people.Follower(),
        "bayesian": advice.people.Bayesian(),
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
        **advice.SCENARIOS,
        "market": Market(),
        "ratings": Ratings(),
        "arms": Arms(),
    }


@hookimpl
def arena_suites() -> dict[str, Suite]:
    others = {"field": changing.SUITE, "persuasion": advice.SUITE, "conformance": conformance.SUITE}
    return standard.SUITES | wild.SUITES | others


@hookimpl
def arena_commands() -> dict[str, click.Command]:

    return {"decide": decide_command, "campaign": campaign_command}
