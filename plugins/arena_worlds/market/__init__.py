"""The scenario `market`, and the decision whether to pay in it."""
