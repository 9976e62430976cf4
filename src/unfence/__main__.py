"""The program `unfence`."""

import atexit
import gc


def run() -> None:
    # Looking for garbage among freshly loaded modules, and again at the end, slows a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from unfence.cli import main

    main(prog_name="unfence")


if __name__ == "__main__":
    run()
