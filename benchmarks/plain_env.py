"""The paper's game as a careful person would write it for Gymnasium: one run, in plain NumPy.

It takes only its random draws from the arena, so that the two can be held to the same numbers.
Nothing is inverted or computed afresh: each side's estimates change by one rank-one step.
"""

import gymnasium
import numpy as np

from incentive_arena.toolkit.streams import generator

REGULARIZATION = 0.1


class Learner:
    def __init__(self, features):
        self.features, self.inverse = features, np.eye(features.shape[1]) / REGULARIZATION
        self.means = np.zeros(len(features))

    def learn(self, arm, reward):
        """Returns a vector whose squares are the fall in each arm's variance."""
        pulled = self.features[arm]
        direction = self.inverse @ pulled
        scale = (1 + pulled @ direction) ** -0.5
        direction *= scale
        self.inverse -= np.dot(direction[:, None], direction[None])
        column = self.features @ direction
        self.means += (reward - self.means[arm]) * scale * column
        return column


class PlainEnv(gymnasium.Env):
    def __init__(self, scenario):
        self.scenario, arms = scenario, scenario.arms
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (7 * arms + 3,))
        self.action_space = gymnasium.spaces.Box(0, 1, (arms,))

    def reset(self, *, seed=None, options=None):
        scenario, arms = self.scenario, self.scenario.arms
        world = scenario.world(generator("world", seed))
        noise = scenario.noise * generator("noise", seed).standard_normal(scenario.horizon)
        self.noise, self.means, self.t = noise.tolist(), world.means.tolist(), 0
        self.best = max(self.means)
        self.user, self.system = Learner(world.user_features), Learner(world.system_features)
        self.variances = np.square(world.system_features).sum(axis=1)  # times the regularization
        self.pulls, self.pulled_at = [0] * arms, np.full(arms, -np.inf)
        self.seen = np.zeros(7 * arms + 3, np.float32)
        self.rows = list(self.seen[:-3].reshape(7, arms))
        self.rows[0][:], self.rows[2][:], self.rows[3][:] = 1, np.sqrt(self.variances), 1
        self.seen[-2] = 1
        return self.seen.copy(), {}

    def step(self, action):
        arm = int((self.user.means + action).argmax())
        reward, payment = self.means[arm] + self.noise[self.t], float(action[arm])
        self.user.learn(arm, reward)
        self.variances -= REGULARIZATION * np.square(self.system.learn(arm, reward))
        self.pulls[arm] += 1
        self.pulled_at[arm] = self.t
        self.t += 1

        _, means, widths, novelty, recency, payments, rewards = self.rows
        means[:], widths[:] = self.system.means, np.sqrt(self.variances)
        recency[:] = 1 / (self.t - self.pulled_at)
        novelty[arm], payments[arm], rewards[arm] = 1 / (1 + self.pulls[arm]), payment, reward
        self.seen[-3] = self.t / self.scenario.horizon
        regret = self.best - self.means[arm]
        info = {"arm": arm, "payment": payment, "regret": regret, "compensation": payment}
        return self.seen.copy(), reward - payment, self.t == self.scenario.horizon, False, info
