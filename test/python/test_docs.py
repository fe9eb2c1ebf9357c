"""The examples in the manual run, and print what it says that they print."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, C_FLAGS, LINK_FLAGS, ROOT

PAGES = "".join(
    (ROOT / "docs" / name).read_text()
    for name in ["embedding.md", "python.md", "memory-formats.md"]
)
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```$", PAGES, re.MULTILINE | re.DOTALL)
PLACEHOLDER = "/* The example goes here. */"
PROGRAM = next(code for _, code in BLOCKS if PLACEHOLDER in code)


def parametrize_examples(language: str) -> pytest.MarkDecorator:
    """Each block of code with the block of output that follows it."""
    cases = [
        pytest.param(code, BLOCKS[index + 1][1], id=f"block{index}")
        for index, (kind, code) in enumerate(BLOCKS)
        if kind == language and code != PROGRAM
    ]
    assert cases
    return pytest.mark.parametrize(("code", "printed"), cases)


def run_c(source: str, directory: Path, link_flags: list[str], *arguments: Path) -> str:
    (directory / "main.c").write_text(source)
    subprocess.check_call(["cc", *C_FLAGS, "main.c", *link_flags, "-o", "main"], cwd=directory)
    return subprocess.check_output([directory / "main", *arguments], text=True)


@parametrize_examples("c")
def test_c(code: str, printed: str, tmp_path: Path) -> None:
    program = PROGRAM.replace(PLACEHOLDER, code)
    assert run_c(program, tmp_path, ["-Wno-unused-function", *LINK_FLAGS]) == printed


@parametrize_examples("python")
def test_python(code: str, printed: str, tmp_path: Path) -> None:
    pytest.importorskip("pyarrow")
    pytest.importorskip("polars")
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path) == printed


def test_the_library_works_with_its_symbols_kept_local(tmp_path: Path) -> None:
    source = Path(__file__).with_name("load_locally.c").read_text()
    assert run_c(source, tmp_path, [], BUILD / "libwholestage.so") == "0,1.0\n"
