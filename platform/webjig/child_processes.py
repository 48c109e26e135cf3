"""Starting a module in another Python process.

Not with multiprocessing: that would import the user's main program again, and has none to import in a notebook.
"""

import os
import signal
import sys

_PR_SET_PDEATHSIG = 1


def python_command(module: str, *arguments: object) -> list[str]:
    """Calls the module's `main()`. It finds the arguments from `sys.argv[2]` on."""
    program = (
        f"import gc, sys; gc.set_threshold(20_000, 20, 100); sys.path[:] = sys.argv[{2 + len(arguments)}:];"
        f" from {module} import main; main()"
    )
    return [sys.executable, "-c", program, *map(str, (os.getpid(), *arguments)), *sys.path]


def end_with_parent() -> None:
    """For the child. A closed pipe would not end one that is stuck."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != int(sys.argv[1]):
        sys.exit(1)
