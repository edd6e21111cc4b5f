"""Run the fenced blocks of Markdown pages, as a reader would.

Each page gets a fresh copy of the source tree, with the outside data at ../shared/data and in $DATA, and an install in
$PREFIX that PATH and PKG_CONFIG_PATH find. Its `sh` blocks run in order in one shell, which stops at the first
failure. Its `python` blocks then run as one script. A comment on the line before a block changes that:

    <!-- not run: REASON -->    skips the block
    <!-- file: NAME -->         saves the block as NAME

With --draw, a picture that a page both saves and shows replaces the one in docs/pictures.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(?:^<!-- (not run|file): ([^\n]*?) -->\n+)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PICTURE = re.compile(r"\]\(\.\./pictures/(.*?)\)")


def script_of(page: str) -> str:
    shell, python = [], []
    for mark, argument, language, body in BLOCK.findall(page):
        if mark == "file":
            shell.append(f"printf %s {shlex.quote(body)} > {shlex.quote(argument)}")
        elif not mark and language in ("sh", "bash"):
            shell.append(body)
        elif not mark and language == "python":
            python.append(body)
    if python:
        shell.append(shlex.join([sys.executable, "-c", "\n".join(python)]))
    return "\n".join(shell)


def run_page(page: Path, data: Path, library: Path, draw: bool) -> bool:
    script = script_of(page.read_text())
    with tempfile.TemporaryDirectory() as folder:
        tree, prefix = Path(folder, "colphys"), Path(folder, "prefix")
        tree.mkdir()
        Path(folder, "shared").mkdir()
        Path(folder, "shared/data").symlink_to(data)
        # With their dates, the copied objects need no rebuilding.
        sources = [path.name for path in ROOT.iterdir() if path.name not in ("build", ".git")]
        built = library.parents[1].relative_to(ROOT)
        subprocess.run(["cp", "-a", "--parents", *sources, built, tree], cwd=ROOT, check=True)
        environment = os.environ | {
            "DATA": str(data),
            "PREFIX": str(prefix),
            "HOME": folder,
            "PATH": os.pathsep.join([str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"),
            "PYTHONPATH": str(tree / "host/python"),
            "COLPHYS_LIBRARY": str(tree / library.relative_to(ROOT)),
            "MPLBACKEND": "agg",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
        }
        result = subprocess.run(
            ["bash", "-exo", "pipefail", "-c", f"make -s install\n{script}"],
            cwd=tree,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        for name in PICTURE.findall(page.read_text()) if draw else ():
            for picture in set(Path(folder).rglob(name)) - {tree / "docs/pictures" / name}:
                shutil.copy(picture, ROOT / "docs/pictures")
    passed = bool(script) and result.returncode == 0
    print(f"{page}: {'ran' if passed else 'FAILED' if script else 'FAILED, as it holds nothing to run'}", flush=True)
    if result.returncode:
        print(result.stdout[-4000:])
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--library", type=Path, required=True, help="libcolphys.so, in a build folder of this tree")
    parser.add_argument("--draw", action="store_true")
    arguments = parser.parse_args()
    data, library = arguments.data.resolve(), arguments.library.resolve()
    results = [run_page(page, data, library, arguments.draw) for page in arguments.pages]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
