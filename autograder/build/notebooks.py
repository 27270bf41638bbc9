"""Write the blank notebook and the solution, and run the solution in a real kernel."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
lazy from jupyter_client.kernelspec import KernelSpecManager
lazy from jupyter_client.manager import AsyncKernelManager
lazy from nbclient import NotebookClient
lazy from nbclient.exceptions import CellExecutionError

from autograder.build.assignment import Assignment
from autograder.errors import BuildFailed
from autograder.read.handout_cells import stamp

CELL_SECONDS, START_SECONDS = 600, 300
v4: Any = nbformat.v4


def notebook(assignment: Assignment, solved: bool) -> Any:
    cells = []
    for blank, solution in assignment.handout.cells:
        make = v4.new_markdown_cell if blank.role in ("text", "answer") else v4.new_code_cell
        metadata = {} if blank.role in ("answer", "stub") else stamp(blank.source)
        cells.append(make(solution if solved else blank.source, id=blank.id, metadata=metadata))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernel, "language_info": {"name": "python"}})


def model_answers(assignment: Assignment, solution: Any) -> Any:
    """The text, written answers and figures of the solution, once it has run."""
    kept = {blank.id for blank, _ in assignment.handout.cells if blank.role in ("text", "answer", "figure")}
    return v4.new_notebook(cells=[cell for cell in solution.cells if cell.id in kept])


def as_bytes(document: Any) -> bytes:
    return (v4.writes(document) + "\n").encode()


def execute(cells: list[Any], folder: Path) -> None:
    """Fills in the cells' outputs. `folder` holds the unzipped student.zip."""
    document = v4.new_notebook()
    document.cells = cells
    with tempfile.TemporaryDirectory() as private:
        # With no kernel folders to search, "python3" is this interpreter, whatever the user has registered.
        kernel = AsyncKernelManager(
            kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[])
        )
        if sys.platform != "win32":
            kernel.transport, kernel.ip = "ipc", f"{private}/kernel"
        client = NotebookClient(
            document, kernel, timeout=CELL_SECONDS, startup_timeout=START_SECONDS, record_timing=False
        )
        environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
        try:
            client.execute(cwd=str(folder), env={**environment, "IPYTHONDIR": private}, cleanup_kc=True)
        except CellExecutionError as error:
            failed = next(c for c in cells if any(o.output_type == "error" for o in c.get("outputs", ())))
            raise BuildFailed(
                f"The notebook's cell {failed.id} raised {error.ename}: {error.evalue}"
            ) from None
        except (RuntimeError, TimeoutError) as error:  # the kernel did not start, died, or took too long
            reason = str(error).partition("\n")[0]
            raise BuildFailed(
                f"The solution notebook could not be run in a Jupyter kernel: {reason}. "
                "If this machine is busy or short of memory, build again later."
            ) from None
