"""Directories depend one way, and what is outside the library sees only its public headers."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# Each may include itself and those before it.
LAYERS = [
    "base",
    "vector",
    "row",
    "value",
    "sql",
    "plan",
    "binder",
    "optimizer",
    "ir",
    "functions",
    "jit",
    "storage",
    "exec",
    "operators",
    "planner",
    "api",
    "arrow",
]


def list_includes(directory: Path) -> list[tuple[Path, str]]:
    sources = [path for path in directory.rglob("*") if path.suffix in (".c", ".cc", ".h")]
    return [
        (path, header)
        for path in sources
        for header in re.findall(r'^#include "(.*)"', path.read_text("utf-8"), re.MULTILINE)
    ]


def test_every_directory_of_the_library_is_a_layer() -> None:
    assert {path.name for path in (ROOT / "lib").iterdir() if path.is_dir()} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_none_above_it(layer: str) -> None:
    allowed = ["wholestage", *LAYERS[: LAYERS.index(layer) + 1]]
    found = list_includes(ROOT / "lib" / layer)
    assert found
    assert [(path, header) for path, header in found if header.split("/")[0] not in allowed] == []


@pytest.mark.parametrize(
    "directory", ["include", "connectors", "tools", "bindings", "examples", "bench"]
)
def test_only_the_library_includes_its_internals(directory: str) -> None:
    found = list_includes(ROOT / directory)
    internal = [
        (path, name) for path, name in found if ".." in name or (ROOT / "lib" / name).exists()
    ]
    assert internal == []
