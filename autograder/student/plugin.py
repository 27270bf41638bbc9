"""The pytest plugin of a student's folder."""

from pathlib import Path

import pytest

from autograder.sandbox.launcher import open_launcher


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--notebook", type=Path, help="the notebook or .py file to check, if not the handout's own"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.add_cleanup((launcher := open_launcher()).close)
    # Imported only now, so that the workers' interpreter starts while this one loads numpy.
    from autograder.student.saved_checks import SavedChecks

    config.pluginmanager.register(SavedChecks(config, launcher))
