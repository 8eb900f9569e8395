"""LinUCB in three bandit libraries, each used in the fastest way that its public interface allows.

Each takes a pool's features, and returns `choose(features)` and `learn(features, arm, reward)`.
"""

import numpy as np

ALPHA, REGULARIZATION = 1.0, 0.1


def contextualbandits(features):
    from contextualbandits.linreg import LinearRegression

    model = LinearRegression(
        lambda_=REGULARIZATION, fit_intercept=False, method="sm", use_float=False
    )
    model.partial_fit(np.zeros_like(features[:1]), np.zeros(1))
    return (
        lambda features: model.predict_ucb(features, alpha=ALPHA).argmax(),
        lambda features, arm, reward: model.partial_fit(
            features[arm : arm + 1], np.array([reward])
        ),
    )


def mabwiser(features):
    from mabwiser.mab import MAB, LearningPolicy

    model = MAB([0], LearningPolicy.LinUCB(ALPHA, REGULARIZATION))
    model.fit([0], [0.0], np.zeros_like(features[:1]))
    return (
        lambda features: np.argmax([row[0] for row in model.predict_expectations(features)]),
        lambda features, arm, reward: model.partial_fit([0], [reward], features[arm : arm + 1]),
    )


def coba(features):
    from coba import LinUCBLearner

    model = LinUCBLearner(alpha=ALPHA, features=["a"])
    shown, actions = None, []

    def choose(features):
        nonlocal shown, actions
        if features is not shown:
            shown, actions = features, [tuple(row) for row in features.tolist()]
        return actions.index(model.predict(None, actions)[0])

    return choose, lambda features, arm, reward: model.learn(None, actions[arm], reward, 1.0)


PEERS = (contextualbandits, mabwiser, coba)
