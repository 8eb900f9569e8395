"""The three algorithms of Wang et al., and the confidence bound that they share."""
