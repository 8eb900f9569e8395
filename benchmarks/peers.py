"""LinUCB in three bandit libraries, each used in the fastest way that its public interface allows.

Each function takes the arms' features and returns `choose() -> arm` and `learn(arm, reward)`.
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
        lambda: model.predict_ucb(features, alpha=ALPHA).argmax(),
        lambda arm, reward: model.partial_fit(features[arm : arm + 1], np.array([reward])),
    )


def mabwiser(features):
    from mabwiser.mab import MAB, LearningPolicy

    model = MAB([0], LearningPolicy.LinUCB(ALPHA, REGULARIZATION))
    model.fit([0], [0.0], np.zeros_like(features[:1]))
    return (
        lambda: np.argmax([row[0] for row in model.predict_expectations(features)]),
        lambda arm, reward: model.partial_fit([0], [reward], features[arm : arm + 1]),
    )


def coba(features):
    from coba import LinUCBLearner

    model = LinUCBLearner(alpha=ALPHA, features=["a"])
    actions = [tuple(row) for row in features.tolist()]
    index = {id(action): arm for arm, action in enumerate(actions)}
    return (
        lambda: index[id(model.predict(None, actions)[0])],
        lambda arm, reward: model.learn(None, actions[arm], reward, 1.0),
    )


PEERS = (contextualbandits, mabwiser, coba)
