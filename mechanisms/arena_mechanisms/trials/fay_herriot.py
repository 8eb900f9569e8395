"""The Fay-Herriot model: an arm's mean is a level, plus a linear part, plus a part of its own."""

import numpy as np

from incentive_arena import Floats
from incentive_arena.support import are_index_features


def design_matrix(features: Floats) -> Floats:
    """Centred features of mean square length 1, then a column of ones.

    Rows of zeros stay so. Index features become no columns: the arms' own parts do their job.
    """
    ones = np.ones((*features.shape[:-1], 1))
    if are_index_features(features):
        return ones
    here = features.any(axis=-1, keepdims=True)
    count = np.maximum(here.sum(axis=-2, keepdims=True), 1)
    centred = here * (features - features.sum(axis=-2, keepdims=True) / count)
    size = np.sqrt(np.square(centred).sum(axis=(-2, -1), keepdims=True) / count)
    if centred.shape[-1] > centred.shape[-2]:  # the same inner products, in fewer columns
        centred = np.asarray(np.linalg.qr(centred.mT, mode="r")).mT
    return np.concatenate([centred / np.where(size > 0, size, 1), ones], axis=-1)


def fay_herriot(
    design: Floats, precisions: Floats, averages: Floats, parts: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The posterior, given each arm's average reward and that average's precision (runs, arms).

    `parts` (runs, 2) holds the prior variances of the linear part and of the arm's own; the level's
    is infinite. Returns the arms' means and variances, then each part's sum of squares and degrees
    of freedom, whose ratio is MacKay's next estimate of its variance.
    """
    linear, own = parts[:, :1], parts[:, 1:]
    weights = precisions / (1 + precisions * own)
    information = (design.mT * weights[:, None]) @ design
    slopes = np.arange(design.shape[-1] - 1)
    information[:, slopes, slopes] += 1 / np.maximum(linear, 1e-100)  # 0 if no feature varies
    gains = np.linalg.solve(information, design.mT)
    theta = np.matvec(gains, weights * averages)
    fitted, errors = np.matvec(design, theta), np.vecdot(design, gains.mT)

    kept = 1 / (1 + precisions * own)  # of the fitted value, against the arm's own average
    residuals = (1 - kept) * (averages - fitted)
    leverages = weights * errors
    squares = [np.square(theta[:, :-1]).sum(axis=-1), np.square(residuals).sum(axis=-1)]
    freedom = [leverages.sum(axis=-1) - 1, np.vecdot(1 - kept, 1 - leverages)]
    variances = kept * own + kept**2 * np.abs(errors)
    return fitted + residuals, variances, np.stack(squares, -1), np.stack(freedom, -1).clip(0)
