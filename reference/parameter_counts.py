"""How many free parameters each model has."""

from reference.arguments import require


def count_binary_parameters(num_pixels: int) -> tuple[int, int]:
    """Return (joint, naive): one class's free parameters, unrestricted and under Naive Bayes."""
    require(num_pixels > 0, "there must be at least one pixel")
    joint = 2 ** int(num_pixels) - 1
    naive = num_pixels
    return joint, naive


def count_gda_parameters(num_classes: int, num_features: int) -> tuple[int, int, int]:
    """Return the free parameters in (means, covariances, prior), over all classes, with full covariances."""
    require(num_classes > 0 and num_features > 0, "there must be at least one class and one feature")
    means = num_classes * num_features
    covariances = num_classes * num_features * (num_features + 1) // 2
    prior = num_classes - 1
    return means, covariances, prior
