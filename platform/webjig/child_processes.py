"""Starting a module in another Python process.

Not with multiprocessing: that would import the user's main program again, and has none to import in a notebook.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence

_PR_SET_PDEATHSIG = 1


def python_command(module: str, *arguments: object) -> list[str]:
    """Calls the module's `main()`. It finds the arguments from `sys.argv[2]` on."""
    program = (
        f"import gc, sys; gc.set_threshold(20_000, 20, 100); sys.path[:] = sys.argv[{2 + len(arguments)}:];"
        f" from {module} import main; main()"
    )
    return [sys.executable, "-c", program, *map(str, (os.getpid(), *arguments)), *sys.path]


def start_child(module: str, handles: Sequence[int], *arguments: object) -> "subprocess.Popen[bytes]":
    """The child inherits those file descriptors, and finds their numbers before the other arguments."""
    return subprocess.Popen(
        python_command(module, *handles, *arguments),
        pass_fds=handles,
        stdin=subprocess.DEVNULL,
        stdout=2,  # a plug-in's print must not get into the data
        start_new_session=True,  # Ctrl-C is for the coordinator
    )


def end_with_parent() -> None:
    """For the child. A closed pipe would not end one that is stuck."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != int(sys.argv[1]):
        sys.exit(1)
