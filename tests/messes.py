"""Seeded synthetic notebooks for naive-bayes, put together from many kinds of mess."""

import json
import random

from tools.synthetic import IMPORTS, RIGHT, notebook, with_body

# Each sets something up in its cells, after which its expression is 1 in Jupyter. `@@` becomes a suffix.
SOURCES_OF_ONE = {
    "constant": ("K@@", ["K@@ = 1"]),
    "corrected constant": ("K@@", ["K@@ = 3", "K@@ = 1"]),
    "computed constant": ("K@@", ["K@@ = 3", "K@@ = np.sqrt(np.pi / 3.141592653589793) * np.exp(0)"]),
    "below a print": ("K@@", ["K@@ = 3", "print(len('a'))\nK@@ = 1"]),
    "below a print of a figure's value": (
        "K@@",
        ["K@@ = 3", "f@@ = plt.figure()", "print(f@@.dpi)\nK@@ = 1"],
    ),
    "below a print that fails": (
        "K@@",
        ["K@@ = 1", "d@@ = [0]", "plt.plot(d@@.pop())", "print(d@@[0])\nK@@ = 3"],
    ),
    "trained beside a plot": (
        "model@@['w']",
        [
            "model@@ = {'w': 0}",
            "def train@@(m):\n    m['w'] += 1\n    return [3, 2, 1]",
            "losses@@ = train@@(model@@)\nplt.plot(losses@@)",
        ],
    ),
    "trained inside a plot": (
        "w@@[0]",
        [
            "w@@ = np.zeros(1)\nalias@@ = w@@",
            "def fit@@():\n    alias@@[0] = 1\n    return [1]",
            "plt.plot(fit@@())",
        ],
    ),
    "helper that draws and sets a global": (
        "G@@",
        [
            "G@@ = 0",
            "def show@@():\n    global G@@\n    G@@ = 1\n    plt.plot([1])\n    plt.show()",
            "show@@()",
        ],
    ),
    "value from a figure": ("n@@[0]", ["n@@, bins@@, _ = plt.hist([5.0], bins=1)"]),
    "set after drawing": ("K@@", ["K@@ = 2", "fig, ax = plt.subplots()\nax.plot([1])\nK@@ = 1"]),
    "figure that raises": ("K@@", ["K@@ = 1", "plt.plot([1, 2], [1])\nK@@ = 3"]),
    "misspelt matplotlib import": ("K@@", ["K@@ = 1", "from matplotlib import pyplt\nK@@ = 3"]),
    "below assert False": ("K@@", ["K@@ = 1", "assert False\nK@@ = 3"]),
    "below an absent import": (
        "h@@()",
        ["def h@@(): return 1", "import absent_package\ndef h@@(): return 3"],
    ),
    "changed below an error": ("d@@['k']", ["d@@ = {'k': 1}", "1 / 0\nd@@['k'] = 3"]),
    "beside a syntax error": ("K@@", ["K@@ = 1", "K@@ = 3\nprint('oops'"]),
    "above a stray return": ("K@@", ["K@@ = 3", "K@@ = 1\nreturn 5\nK@@ = 4"]),
    "only below an error": ("K@@", ["from google.colab import drive\nK@@ = 1"]),
    "module rebound": (
        "int(r@@.integers(1, 2))",
        ["from numpy import random as r@@", "r@@ = r@@.default_rng(0)"],
    ),
    "module rebound to data": ("t@@[1]", ["import time as t@@", "t@@ = np.arange(3)"]),
    "builtin rebound": ("ascii", ["ascii = 1"]),
    "large array behind a registry": (
        "registry@@['f']()",
        [
            "registry@@ = {}\ndef register@@(f):\n    registry@@['f'] = f",
            "big@@ = np.ones(400_000)",
            "@register@@\ndef read@@():\n    return big@@[7]",
        ],
    ),
    "cached helper": (
        "c@@()",
        ["import functools\nbig@@ = np.ones(400_000)", "@functools.cache\ndef c@@(): return big@@[0]"],
    ),
    "class attribute": (
        "C@@.k",
        ["class C@@:\n    k = 0", "def s@@():\n    C@@.k = 1\n    return [1]", "plt.plot(s@@())"],
    ),
    "function attribute": ("f@@.k", ["def f@@(): pass", "f@@.k = len(plt.plot([1]))"]),
    "library attribute": ("np.k@@", ["def p@@():\n    np.k@@ = 1\n    plt.plot([1])", "p@@()"]),
    "mutable default": (
        "m@@()",
        ["def m@@(x=None, seen=[]):\n    seen += [x] * bool(x)\n    return len(seen)", "plt.plot([m@@(1)])"],
    ),
    "globals()": ("K@@", ["K@@ = 3", "plt.title(str(globals().update(K@@=1)))"]),
    "exec": ("K@@", ["K@@ = 3", "exec('K@@ = 1')"]),
    "looked up by name": ("globals()['K' + '@@']", ["K@@ = len(plt.plot([1]))"]),
    "file": (
        "int(np.loadtxt('k@@.txt'))",
        ["np.savetxt('k@@.txt', [3])", "plt.plot([1])\nnp.savetxt('k@@.txt', [1])"],
    ),
    "copied file": (
        "int(open('b@@').read())",
        ["import shutil\nopen('a@@', 'w').write('1')", "shutil.copy('a@@', 'b@@')"],
    ),
    "environment": ("int(os.environ['K@@'])", ["import os\nos.environ['K@@'] = str(len(plt.plot([1])))"]),
    "await": (
        "K@@",
        [
            "import asyncio\nasync def one@@():\n    await asyncio.sleep(0)\n    return 1",
            "K@@ = await one@@()",
        ],
    ),
    "task": (
        "K@@",
        [
            "import asyncio\nasync def one@@(): return 1",
            "task@@ = asyncio.create_task(one@@())\nK@@ = await task@@",
        ],
    ),
    "thread": (
        "d@@[0]",
        ["import threading\nd@@ = []\nt@@ = threading.Timer(0.05, d@@.append, [1])\nt@@.start()\nt@@.join()"],
    ),
    "pool of threads": (
        "pool@@.submit(abs, -1).result()",
        [
            "from concurrent.futures import ThreadPoolExecutor",
            "pool@@ = ThreadPoolExecutor(1)\npool@@.submit(abs, 1).result()",
        ],
    ),
    "pool of processes": (
        "K@@",
        ["import multiprocessing\nwith multiprocessing.Pool() as p@@:\n    K@@ = p@@.map(abs, [-1])[0]"],
    ),
    "progress bar": ("K@@", ["from tqdm import tqdm\nK@@ = 0\nfor _ in tqdm(range(1)):\n    K@@ += 1"]),
    "writefile": (
        "lib@@.K",
        ["%%writefile lib@@.py\nA = 1", "%%writefile -a lib@@.py\nK = A", "import lib@@"],
    ),
    "helper module with state": (
        "lib@@.state[0]",
        [
            "%%writefile lib@@.py\nstate = [0]\ndef fit():\n    state[0] = 1\n    return [1]",
            "import lib@@",
            "plt.plot(lib@@.fit())",
        ],
    ),
    "run": ("K@@", ["%%writefile run@@.py\nK@@ = 1", "%run run@@"]),
    "run -i": ("K@@", ["K@@ = 0", "%%writefile run@@.py\nK@@ += 1", "%run -i run@@.py"]),
    "cd": (
        "K@@",
        [
            "import os\nos.mkdir('d@@')\nopen('d@@/k', 'w').write('1')",
            "%cd d@@",
            "K@@ = int(open('k').read())",
            "cd ..",
        ],
    ),
    "env": ("int(os.environ['K@@'])", ["import os\n%env K@@=1"]),
    "pasted prompt": ("K@@", ["In [3]: K@@ = 1"]),
    "pasted block": ("h@@()", ["In [4]: def h@@():\n   ...:     return 1"]),
    "classic prompt": ("K@@", [">>> K@@ = 0\n>>> for _ in [1]:\n...     K@@ += 1"]),
    "indented cell": ("K@@", ["\n    K@@ = 1\n    pass"]),
    "time": ("K@@", ["K@@ = 3", "%time K@@ = 1"]),
    "timed value": ("K@@", ["K@@ = %time 2 - 1"]),
    "timed cell": ("K@@", ["%%time\nK@@ = 1\n1 / 0\nK@@ = 3"]),
    "timeit": ("d@@[0]", ["d@@ = [0]", "%timeit -n1 -r1 d@@[0] = 1"]),
    "capture": ("int(out@@.stdout)", ["%%capture out@@\nprint(1)"]),
    "magic in a block": ("K@@", ["for _ in [1]:\n    !echo hello\n    %matplotlib inline\n    K@@ = 1"]),
    "unknown magic": ("K@@", ["K@@ = 1", "%no_such_magic\nK@@ = 3"]),
    "percent in a string": ("len(S@@) - 7", ["%config Completer.use_jedi = False\nS@@ = '''\n%time\n!'''"]),
    "last output": ("K@@", ["del_me@@ = 0\n4 - 3", "K@@ = Out[max(Out)]"]),
    "future import": ("h@@()", ["from __future__ import annotations", "def h@@(x: Unknown = 0): return 1"]),
    "annotation read": ("h@@.__annotations__['x']", ["def h@@(x: 1): pass"]),
    "deferred annotation": ("h@@()", ["def h@@(x: Unknown = 0) -> Later: return 1\nK@@: Unknown = 3"]),
    "lazy import": (
        "factorial@@(1)",
        ["lazy import absent_package\nlazy from math import factorial as factorial@@"],
    ),
    "frozen dict": ("d@@['k']", ["d@@ = frozendict(k=3)", "d@@ |= {'k': 1}"]),
    "unpacking comprehension": ("K@@", ["K@@ = 3", "[K@@] = [*part for part in ([], [1])]"]),
    "template string": ("K@@", ["K@@ = 3", "K@@ = t'{1}'.values[0]"]),
    "star import": ("floor(1.5)", ["from math import *"]),
    "deleted and set again": ("K@@", ["K@@ = 3\ndel K@@", "try:\n    K@@\nexcept NameError:\n    K@@ = 1"]),
    "main guard": ("K@@", ["K@@ = 3\nif __name__ == '__main__':\n    K@@ = 1"]),
    "walrus": ("K@@", ["K@@ = 3", "plt.plot([(K@@ := i) for i in (0, 1)])"]),
    "display": ("K@@", ["K@@ = 3", "from IPython.display import Markdown\ndisplay(Markdown('x'))\nK@@ = 1"]),
    "in a notebook?": ("K@@", ["K@@ = int(type(get_ipython()).__name__ == 'ZMQInteractiveShell')"]),
    "below a line past the memory limit": (
        "K@@",
        ["K@@ = 3", "huge@@ = np.zeros(10**8)\nfirst@@ = huge@@[:2]\nplt.plot(first@@)\nK@@ = 1"],
    ),
    "pickled class": (
        "K@@.k",
        ["import pickle\nclass P@@:\n    k = 1\nK@@ = pickle.loads(pickle.dumps(P@@()))"],
    ),
    # After these it is not 1, and the answer is wrong.
    "spoilt constant": ("K@@", ["K@@ = 1", "K@@ = 3"]),
    "spoilt beside a plot": ("K@@", ["K@@ = 1", "for K@@ in (2, 3):\n    plt.plot([K@@])"]),
    "spoilt in place": ("d@@[0]", ["d@@ = [1]", "def z@@():\n    d@@[0] = 3\n    plt.plot(d@@)", "z@@()"]),
    "corrected out of reach": ("K@@", ["K@@ = 3", "assert False\nK@@ = 1"]),
}
SCRATCH = [
    "1 / 0",
    "import absent_package",
    "open('C:/Users/me/data.csv')",
    "print('unclosed'",
    "x = 1\n    y = 2",
    "import sys\nsys.exit()",
    "name = input()",
    "%matplotlib inline\n%load_ext autoreload\n%autoreload 2",
    "!echo hello",
    "len?",
    "figure = plt.figure()\ndel figure",
    "%%bash\necho hello",
    "plt.plot([1, 2])\nplt.show()",
    "print('x' * 100_000)",
    "np.random.seed(1)",
    "json = os_ = 3",
    "# only a comment",
    "",
]
# Each answer is its formula times the mess's expression.
FORMULAS = {
    "affine_mean": "(A @ (mean + c))",
    "affine_covariance": "(A @ covariance @ A.T)",
    "num_parameters": "num_pixels * num_classes",
    "estimate_log_prior": "np.log(np.bincount(labels) / len(labels))",
}


def cells_for(function, kind, suffix="_0"):
    """The mess's cells, and last the answer that depends on them."""
    expression, setup = SOURCES_OF_ONE[kind]
    answer = with_body(function, f"return {FORMULAS[function]} * ({expression})")
    return [cell.replace("@@", suffix) for cell in (*setup, answer)]


def messy_cells(seed):
    chance = random.Random(seed)
    chosen = chance.sample(sorted(FORMULAS), chance.randint(1, len(FORMULAS)))
    threads = [[source] for name, source in RIGHT.items() if name not in chosen]
    for index, function in enumerate(chosen):
        *setup, answer = cells_for(function, chance.choice(sorted(SOURCES_OF_ONE)), f"_{index}")
        setup.insert(chance.randint(0, len(setup)), answer)
        wrong = with_body(function, f"return 2 * {FORMULAS[function]}")
        setup += chance.choice([[], [], [], [f"assert False\n{wrong}"], [wrong], [f"{function} = 0.15"]])
        threads.append(
            chance.choice([[], [wrong], [with_body(function, "raise NotImplementedError")]]) + setup
        )
    threads += [[cell] for cell in chance.sample(SCRATCH, chance.randint(0, 4))]
    cells = []
    while threads := [thread for thread in threads if thread]:
        cell = chance.choice(threads).pop(0)
        if cells and chance.random() < 0.08 and not cells[-1].startswith("%%"):
            cells[-1] += f"\n{cell}"
        else:
            cells.append(cell)
    cells.insert(chance.randrange(len(cells)) if chance.random() < 0.1 else 0, IMPORTS)
    return cells


def messy_notebook(seed, handout):
    """One in four is inside the handout, whose own cells draw and load MNIST."""
    cells = messy_cells(seed)
    if seed % 4 == 0:
        theirs = [cell for cell in json.loads(handout)["cells"] if cell["cell_type"] == "code"][:-2]
        given = ["".join(cell["source"]) for cell in theirs if "stub" not in cell["id"]]
        cells = [*given[:2], *cells, *given[2:]]
    return notebook(cells)
