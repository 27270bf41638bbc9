"""Grade uploads with a bundle whose checks are otter's tests."""

from autograder.grade.examiner import Examiner, Files
from autograder.grade.run import Run
from autograder.judge.otter_judge import OtterJudge, load_exam
from autograder.read.otter_notebook import cells_to_run
from autograder.read.submission import Submission
from autograder.sandbox.pausing import PausingAnswers


class OtterExaminer(Examiner):
    load_exam = staticmethod(load_exam)

    def judge(self, submission: Submission, files: Files, run: Run, end: float) -> str:
        homework, checks = self.exam.homework, self.exam.checks
        assert homework.otter
        # otter leaves a folder of the student's as it is, though the instructor has one of that name.
        files = {**files, **{name: path for name, path in submission.files.items() if "/" in name}}
        cells = cells_to_run(submission, homework.otter)
        answers = PausingAnswers(self.launcher, homework, cells, files, admit=self.admit, end=end)
        with answers:
            answers.prepare()
            judge = run.judge = OtterJudge(self.exam, answers, self.folder)
            # The hidden checks need a whole second run.
            answers.held_back = homework.limits.run_seconds / 2 * any(check.hidden for check in checks)
            verdicts = judge.run_public(checks)
            run.note_loading(answers)
            run.note_public(verdicts, answers)
            answers.held_back = 0
            judge.run(checks)
        if numbers := ", ".join(dict.fromkeys(judge.in_worker)):
            run.facts.review.append(
                f"Forgeable, since the submission's process had to decide them: {numbers}."
            )
        if numbers := ", ".join(dict.fromkeys(judge.in_doubt)):
            run.facts.review.append(f"An instance was not asked for its own comparison with data: {numbers}.")
        if answers.is_cut:
            run.facts.review.append("A statement hit a limit or crashed, and was left out.")
        return answers.trouble
