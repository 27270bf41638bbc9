"""A real JupyterLab on the loopback address, with settings of its own, and a student's hands on it."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import quote

from tests.support import wait_until

SETTINGS = {
    "docmanager-extension/plugin": {"autosave": False},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@contextmanager
def serve(root, private, settings=SETTINGS):
    """Yields the server's address and its token."""
    for plugin, values in settings.items():
        path = private / "settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    folders = (
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_RUNTIME_DIR",
        "JUPYTERLAB_WORKSPACES_DIR",
        "IPYTHONDIR",
    )
    env = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    env |= {name: str(private / name) for name in folders} | {
        "JUPYTERLAB_SETTINGS_DIR": str(private / "settings")
    }
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.extension_manager=readonly",
    ]

    def announcement():
        """The file is made before it is written."""
        return "".join(path.read_text() for path in private.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json"))

    with open(private / "log", "w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options], cwd=root, env=env, stderr=log
        )
    try:
        wait_until(lambda: announcement().endswith("}"))
        facts = json.loads(announcement())
        yield facts["url"], facts["token"]
    finally:
        server.terminate()
        server.wait()


class Notebook:
    def __init__(self, browser, server, name):
        url, token = server
        self.page = browser.new_page(viewport={"width": 1100, "height": 900})
        self.page.set_default_timeout(90_000)
        self.page.route(re.compile(f"^(?!{re.escape(url)})"), lambda route: route.abort())
        self.page.goto(f"{url}lab/tree/{quote(name)}?reset&token={token}")
        self.cells = self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Cell")
        self.cells.first.wait_for()

    def wait_for_kernel(self):
        self.page.get_by_text("(ipykernel) | Idle").wait_for()

    def menu(self, *labels):
        self.page.locator(".lm-MenuBar-itemLabel").get_by_text(labels[0], exact=True).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(labels[1], exact=True).click()

    def type_into(self, cell, text):
        """Replaces the cell's text, and leaves the cursor at its end."""
        if "jp-MarkdownCell" in cell.get_attribute("class"):
            cell.locator(".jp-RenderedMarkdown").dblclick()
        cell.locator(".cm-content").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(text)

    def run(self, cell):
        cell.locator(".cm-content").click()
        self.page.keyboard.press("Control+Enter")
        return cell.locator(".jp-OutputArea")
