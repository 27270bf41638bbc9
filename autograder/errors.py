"""Errors whose message is written for the person who caused them, and is shown without a traceback."""


class UsageError(Exception):
    """The instructor's command, course folder or bundle cannot be used as it is."""


class Refusal(Exception):
    """An upload cannot be graded at all. The message says what came and what is expected."""


class Failure(AssertionError):
    """A student's answer did not pass a check."""


class BuildFailed(Exception):
    """The course folder could be read, but what it describes would not grade fairly."""
