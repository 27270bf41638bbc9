"""What the exceptions that beginners meet most often mean. Python and numpy tell them apart by text alone."""

import re
from collections.abc import Sequence

from autograder.judge.student import Evidence

ADVICE = {
    r"for \^:|'bitwise_xor'": "In Python, ^ is not a power. Did you mean **?",
    r"Cannot cast ufunc .* output": (
        "`+=` and `/=` change the array itself, which keeps its type. Does it hold integers?"
    ),
    r"out of bounds for u?int(8|16)": "What type do your numbers have, and how high can that type count?",
    r"truth value of an? ": "`if`, `and` and `max` take single values. Should this work entry by entry?",
    r"only \S+ arrays can be converted": (
        "`math`'s functions and `float` take a single number. Is this a whole array?"
    ),
    r"could not be broadcast together": (
        "numpy lines shapes up from the right, and these two do not fit. Which axis of each means what?"
    ),
    r"matmul: Input operand \d has a mismatch|not aligned": (
        "In `a @ b`, the last axis of a must be as long as the first of b. Which shapes do yours have?"
    ),
    r"float\d*' object cannot be interpreted as an integer|must be of integer \(or boolean\)": (
        "A size or an index must be an integer. Where does this one become a float?"
    ),
    r"is out of bounds for axis|index out of range|cannot reshape array": (
        "Checks use other sizes than the notebook does. Where do this line's sizes come from?"
    ),
    r"'(int|float|numpy\.\w+)' object is not callable": (
        "Round brackets make a call. Is a * missing before one, or should they be square?"
    ),
    r"'NoneType' object": "Something here is None. Which call returns nothing?",
    r"Cannot interpret '\d+' as a data type": "A shape goes into one tuple, as in `np.zeros((2, 3))`.",
    r"local variable '\w+' (where|referenced)": "On which way through your function does it get no value?",
}


def explain_error(failures: Sequence[Evidence]) -> str:
    raised = [evidence.raised for evidence in failures if evidence.raised]
    fitting = (text for words, text in ADVICE.items() if all(re.search(words, error) for error in raised))
    return next(fitting, "") if len(raised) == len(failures) else ""
