"""A new instructor's first steps, as docs/tutorial.md gives them."""

import re

from tests.support import BIN, ROOT, Bundle, autograder, feedback, run


def test_the_tutorial_leads_to_a_bundle_beside_a_broken_draft(tmp_path):
    assert autograder("new", tmp_path / "course", "--homework", "weather").returncode == 0
    course = tmp_path / "course"
    assert "2 passed" in run(BIN / "pytest", cwd=course).stdout
    assert "exists already" in autograder("new", course, "--homework", "weather").stderr
    for name in ("next-week", "draft"):
        assert autograder("new", ".", "--homework", name, cwd=course).returncode == 0
    (course / "assignment/draft.yaml").write_text("questions: [")
    blocks = re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    for name, text in blocks:
        (course / name).write_text(text)

    done = autograder("build", cwd=course)
    assert done.returncode == 2 and "draft.yaml, line 1" in done.stderr
    assert done.stdout.count("solution: 10 / 10") == 2
    medians = dict(blocks)["reference/weather.py"].replace("mean()", "median()")
    results = Bundle(course / "dist/weather/autograder.zip").on_gradescope({"hw.py": medians.encode()})
    assert results.question_scores() == {"1a": 1.5, "1b": 4}
    assert "value in the middle" in feedback(results, "1a")
