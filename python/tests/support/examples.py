# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of examples share: running a script, and compiling a flowgraph."""

import os
import subprocess
import sys

from tests import support as qa

EXAMPLES = qa.CHECKOUT / "examples"


class ExampleCase(qa.FolderCase):
    """Runs examples in `folder`."""

    def execute(self, *command):
        """Runs a program that must succeed, and returns its output."""
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | {"GRC_BLOCKS_PATH": str(qa.CHECKOUT / "grc")},
            capture_output=True,
            text=True,
            timeout=qa.TEST_SECONDS / 2,
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def run_python(self, name, *arguments):
        return self.execute(sys.executable, EXAMPLES / f"{name}.py", *arguments)

    def compile_grc(self, name):
        """Returns the path of the script that GRC makes."""
        self.execute("grcc", EXAMPLES / f"{name}.grc")
        return self.folder / f"{name}.py"

    def run_grc(self, name, *arguments):
        return self.execute(sys.executable, self.compile_grc(name), *arguments)
