"""The entry point of `regulag` and `python -m regulag`."""

import gc
import logging
import os
import signal
import sys

from regulag.cli import INTERRUPTED_EXIT_CODE, main


def run() -> None:
    """Run the command line as the main program of the process."""
    # Imports allocate many long-lived objects, and garbage collection of them slows start-up.
    gc.set_threshold(200_000)
    # This logger prints tracebacks on a lost scheduler connection, which we report as one error.
    logging.getLogger("distributed.client").disabled = True
    try:
        main(prog_name="regulag")
    except SystemExit as exit_request:
        if exit_request.code == INTERRUPTED_EXIT_CODE:
            # A normal exit would join running worker threads, and would not stop a shell's loop.
            sys.stderr.flush()
            if sys.platform == "win32":  # there, os.kill makes the signal's number the exit code
                os._exit(INTERRUPTED_EXIT_CODE)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.kill(os.getpid(), signal.SIGINT)
        raise
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
