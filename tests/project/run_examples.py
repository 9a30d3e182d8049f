"""Run a page's examples, read as JSON from a file, and write what each printed beside it.

Each `eigenterm` command runs in this process, so that a page pays for the imports once.
"""

import io
import json
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

from eigenterm.cli.main import main

COMMAND = re.compile(r"^(eigenterm .*)$", re.MULTILINE)


def run_shell(code):
    for piece in COMMAND.split(code):
        if COMMAND.fullmatch(piece):
            sys.argv = shlex.split(piece, comments=True)
            try:
                main()
            except SystemExit as ending:
                if ending.code:
                    raise
        elif piece.strip():
            print(subprocess.check_output(["bash", "-euc", piece], text=True), end="")


def printed_by(language, code):
    with redirect_stdout(io.StringIO()) as printed:
        if language == "sh":
            run_shell(code)
        else:
            exec(code, {})
    return printed.getvalue()


if __name__ == "__main__":
    examples, results = map(Path, sys.argv[1:])
    results.write_text(json.dumps([printed_by(*example) for example in json.loads(examples.read_text())]))
