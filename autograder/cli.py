"""The `autograder` command. Each subcommand imports only what it needs."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder import __version__
from autograder.errors import BuildFailed, UsageError
lazy from autograder.build.assignment import Assignment, homework_names, master_notebooks
lazy from autograder.build.audit import audit, table
lazy from autograder.build.builder import build
lazy from autograder.build.collected import checks_left_out
lazy from autograder.build.mutants import mutation_audit
lazy from autograder.build.record import record
lazy from autograder.build.reseed import FAULTS, reseed_audit
lazy from autograder.build.starter import new_course, new_homework
lazy from autograder.classroom.gradebook.folder import prepared_folder
lazy from autograder.classroom.marking import commands
lazy from autograder.classroom.request import Request, check
lazy from autograder.grade.bundle import read_homework
lazy from autograder.processes import CORES, process_pool
lazy from autograder.sandbox.launcher import open_launcher

EXIT_CODES = """exit codes:
  0    done
  1    an audit failed, or the autograder itself failed on a submission
  2    the command or the course folder cannot be used as it is
  130  interrupted; the same command goes on from there"""


def main() -> int:
    if sys.getfilesystemencoding() != "utf-8":  # students' file names must not depend on the locale
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-m", "autograder", *sys.argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot hold every student's name
        sys.stdout.reconfigure(errors="backslashreplace")
    # The work is many small array operations, on a process per core: BLAS threads only get in the way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = _parser().parse_args()
    gc.set_threshold(50_000)  # most objects are made by imports, and stay
    try:
        return arguments.run(arguments)
    except (UsageError, BuildFailed, OSError) as error:
        print(f"autograder: {error}", file=sys.stderr)
        return 1 if isinstance(error, BuildFailed) else 2
    except KeyboardInterrupt:
        print("\nInterrupted. Run the same command again to finish.", file=sys.stderr)
        return 130
    finally:
        gc.freeze()  # or Python would look through them all once more as it ends


def _new(arguments: argparse.Namespace) -> int:
    if arguments.homework:
        files = new_homework(arguments.folder, arguments.homework)
        print(f"Made these in {arguments.folder}:", *files, sep="\n  ")
        print(f"Edit them, then run there: autograder build {arguments.homework}")
        return 0
    new_course(arguments.folder)
    print(f"Made {arguments.folder}. Edit assignment/*.yaml there, then run: autograder build")
    return 0


def _build(arguments: argparse.Namespace) -> int:
    names = homework_names(arguments.course, arguments.names)
    dist = arguments.out or arguments.course / "dist"
    with process_pool(min(len(names), CORES)) as pool:
        builds = [pool.submit(build, arguments.course, name, dist) for name in names]
        for building in (building for building in builds if not building.exception()):
            print(building.result(), flush=True)
    for building in builds:  # a homework that fails stops no other
        building.result()
    return 0


def _audit(arguments: argparse.Namespace) -> int:
    faults = 0
    for name in homework_names(arguments.course, arguments.names):
        if name in master_notebooks(arguments.course):
            print(f"{name} is an otter notebook, which has no catalogue to audit. The build tries it.\n")
            continue
        assignment = Assignment(arguments.course, name)
        remarks = checks_left_out(assignment)
        exam = record(assignment)
        tally = audit(assignment, exam)
        survivors = mutation_audit(assignment, exam, tally) if arguments.mutants else []
        print(f"{name}\n{table(exam.homework, tally, ('mutants', 'killed') * arguments.mutants)}")
        print(*remarks, sep="\n", end="\n" * bool(remarks))
        for mutant in survivors:
            reason = next(
                (why for text, why in assignment.equivalent_mutants.items() if text in mutant.line), None
            )
            print(
                f"{mutant.function}: {mutant.line}\n    {f'equivalent: {reason}' if reason else 'SURVIVES'}"
            )
            faults += reason is None
        if arguments.seeds:
            counts = reseed_audit(assignment, arguments.seeds)
            words = ("right answers", "mistakes", *FAULTS, "no hint")
            print(f"{arguments.seeds} seeds:", ", ".join(f"{counts[word]} {word}" for word in words))
            faults += sum(counts[word] for word in FAULTS)
        print(flush=True)
    return int(faults > 0)


def _grade(arguments: argparse.Namespace) -> int:
    request = Request(**{name: getattr(arguments, name) for name in Request._fields})
    homework = read_homework(request.bundle)
    check(request)
    with prepared_folder(request.out), open_launcher(request.secrets) as launcher:
        # Imported only now, so that the workers' interpreter starts while this one loads numpy.
        with _without_collecting():
            from autograder.classroom.class_grading import grade_class

        outcome = grade_class(request, homework, launcher)
    print(outcome.text)
    return int(outcome.faulty)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """For imports. Modules live to the end, so the garbage collector would search them in vain."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def _mark(arguments: argparse.Namespace) -> int:
    if arguments.export and arguments.imported:
        raise UsageError("Give --export or --import, not both.")
    if arguments.export:
        commands.export_file(arguments.folder, arguments.export)
    elif arguments.imported:
        commands.import_file(arguments.folder, arguments.imported)
    else:
        commands.serve(arguments.folder, arguments.port)
    return 0


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("expected a port, up to 65535")
    return int(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number, 1 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="autograder",
        description="Build homework bundles for Gradescope, grade a class, and mark its written answers.",
        epilog=EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[argparse.Namespace], int], summary: str) -> Callable[..., object]:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run)
        return subparser.add_argument

    new = command(
        "new", _new, "make a course folder to edit, with the three example homeworks or an empty one"
    )
    new("folder", type=Path, metavar="DIR", help="a folder that does not exist yet, or is empty")
    new("--homework", metavar="NAME", help="start an empty homework instead; DIR may be a course folder")
    build = command("build", _build, "audit each homework, and write its two zips and its solution notebook")
    audit = command("audit", _audit, "test the checks themselves, without writing anything")
    for add in (build, audit):
        add("names", nargs="*", metavar="NAME", help="which homeworks (default: all in assignment/)")
        add(
            "--course", type=Path, default=Path(), metavar="DIR", help="the course folder (default: this one)"
        )
    build("--out", type=Path, metavar="DIR", help="where to write (default: dist in the course folder)")
    audit("--mutants", action="store_true", help="mutate the reference, and list what the checks miss")
    audit("--seeds", type=_positive, metavar="N", help="run the checks of random output N times")
    _add_grade_arguments(command("grade", _grade, "grade uploads into a class's results folder"))
    _add_mark_arguments(command("mark", _mark, "mark written answers and adjust scores, in your browser"))
    return parser


def _add_grade_arguments(grade: Callable[..., object]) -> None:
    grade(
        "bundle",
        type=Path,
        metavar="BUNDLE",
        help="the autograder.zip that the build wrote, or otter generated",
    )
    grade(
        "submissions",
        type=Path,
        nargs="*",
        metavar="SUBMISSION",
        help="one student's file, folder or zip, or a class: a download from Canvas, Gradescope, Moodle or "
        "Blackboard, or a folder of students' folders. With none, the students so far are graded again",
    )
    grade(
        "--out", type=Path, default=Path("grades"), metavar="DIR", help="the results folder (default: grades)"
    )
    grade("--roster", type=Path, metavar="CSV", help="who is in the class, such as Canvas's gradebook export")
    grade("--due", metavar="TIME", help='for the late penalty, such as "2027-01-31 23:59"')
    grade(
        "--student", metavar="WHO", help="the submission is this one student's: an id, a name or a new name"
    )
    grade("--remove", action="append", metavar="WHO", help="take out a row that was added by mistake")
    grade(
        "--class",
        dest="are_classes",
        action="store_true",
        help="each folder or zip is a class, and each entry in it one student's",
    )
    grade("--jobs", type=_positive, metavar="N", help="how many to grade at once (default: one per core)")
    grade(
        "--no-isolation",
        action="store_true",
        help="grade even where submissions cannot be isolated; their code can then do all that you can",
    )


def _add_mark_arguments(mark: Callable[..., object]) -> None:
    mark(
        "folder",
        type=Path,
        nargs="?",
        default=Path("grades"),
        metavar="DIR",
        help="the results folder (default: grades)",
    )
    mark("--port", type=_port, default=0, metavar="N", help="on the loopback address (default: a free one)")
    mark(
        "--export", type=Path, metavar="CSV", help="only write marks, overrides and extensions to a new file"
    )
    mark("--import", dest="imported", type=Path, metavar="CSV", help="only read them from a file")
