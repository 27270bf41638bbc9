"""The layers that can confine a worker, and which of them each route insists on."""

import os

from autograder.errors import UsageError

LANDLOCK, OWN_USER, SECCOMP = "Landlock", "unprivileged user", "seccomp"
OVERRIDE = "AUTOGRADER_NO_ISOLATION"


def admit_any(layers: list[str]) -> None:
    """For one's own code."""


def admit_on_own_machine(layers: list[str]) -> None:
    if not ({LANDLOCK, SECCOMP}.issubset(layers) or os.environ.get(OVERRIDE) == "1"):
        raise UsageError(
            "This machine cannot isolate submissions: that takes Linux 5.13 or later with Landlock, "
            "and libseccomp. Grade on such a machine or on Gradescope. If you trust this code with "
            f"all your files, pass --no-isolation (under otter run, set {OVERRIDE}=1)."
        )


def admit_on_gradescope(layers: list[str]) -> None:
    if not ({LANDLOCK, OWN_USER}.intersection(layers) or os.environ.get(OVERRIDE) == "1"):
        raise UsageError(
            "Neither Landlock nor a change of user works here, so a submission could read the solution and "
            f"write its own score. No code was run. To grade all the same, set {OVERRIDE}=1."
        )
