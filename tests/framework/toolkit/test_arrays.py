"""`place` reaches the same cells in a batch as in each of its runs."""

import numpy as np
import pytest

from incentive_arena import place

ARMS, REWARDS = np.array([2, 0, 3]), np.array([10.0, 20.0, np.nan])


@pytest.mark.parametrize("extra", [(), (2,)])
def test_only_the_chosen_runs_are_reached(extra):
    where = np.array([True, True, False])
    rewards = REWARDS.reshape(3, *[1] * len(extra)) + np.zeros(extra)
    batch, alone, expected = np.zeros((3, 3, 3, *extra))
    expected[0, 2], expected[1, 0] = 10, 20
    at = place(ARMS, where)
    batch[at] += at.of(rewards)
    for run in range(3):
        at = place(ARMS[run], where[run])
        alone[run][at] += at.of(rewards[run])
    np.testing.assert_array_equal([batch, alone], [expected, expected])


def test_every_run_is_reached_by_default_and_an_arm_past_the_last_is_refused():
    values = np.arange(12).reshape(3, 4)
    assert values[place(ARMS)].tolist() == [2, 4, 11]
    assert values[1][place(0)] == 4
    assert values[place(ARMS, False)].size == 0
    with pytest.raises(IndexError):
        values[:, :3][place(ARMS)] += 1
