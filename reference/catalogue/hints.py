"""Hints for kinds of mistake that several questions share."""

BASE_OF_THE_LOG = "Which base has the logarithm that you call?"
CLASS_ORDER = "Which class is 0, and which is 1?"
HARD_CODED = "Does your result change when the arguments do?"
IS_A_VARIANCE = "Is that argument a variance or a standard deviation? Which does your formula need?"
MAXIMUM_LIKELIHOOD = "By what does the maximum-likelihood estimate divide? And the function that you call?"
PRIOR_MISSING = "Would your result change if one class were a million times as common?"
UNDERFLOW = "How small can a float be? Do you leave log space while the numbers are smaller than that?"
