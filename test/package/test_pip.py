"""The wheel that scripts/build-wheel makes works outside the checkout, and needs nothing else."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("scikit_build_core")

ROOT = Path(__file__).resolve().parents[2]
# A git URL is the stricter source, as it holds only the committed files.
SOURCE = f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else str(ROOT)
# A build type without flags compiles several times faster.
QUICK_BUILD = "--config-settings=cmake.build-type=None"

README_BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
README_EXAMPLE = next(block for block in README_BLOCKS if "wholestage.Session()" in block)
README_OUTPUT = "|0     |249500 |\n|1     |250000 |\n"
PRINT_LIBRARIES = 'print(*(line.split()[-1] for line in open("/proc/self/maps") if ".so" in line))'


def run_command(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """A new virtual environment with only the wheel in it."""
    directory = tmp_path_factory.mktemp("wheel")
    run_command(ROOT / "scripts/build-wheel", directory, SOURCE, QUICK_BUILD)
    [wheel] = directory.glob("wholestage-*-cp311-abi3-manylinux_*.whl")
    run_command(sys.executable, "-m", "venv", "--without-pip", directory / "venv")
    pip = [sys.executable, "-m", "pip", "--python", directory / "venv/bin/python"]
    run_command(*pip, "install", "--no-index", wheel)
    return directory / "venv"


def test_the_readme_example_loads_only_the_wheel_and_the_system(prefix, tmp_path):
    program = f"{README_EXAMPLE}\n{PRINT_LIBRARIES}"
    output = run_command(prefix / "bin/python", "-I", "-c", program, cwd=tmp_path)
    assert README_OUTPUT in output
    libraries = output.splitlines()[-1].split()
    assert any("ws-libparquet" in path for path in libraries)
    allowed_directories = (str(prefix), sys.base_prefix, "/usr/lib/", "/lib/")
    other_names = {
        Path(path).name for path in libraries if not path.startswith(allowed_directories)
    }
    assert other_names <= {"libgcc_s.so.1"}  # the compiler may have installed the system's


def test_the_command_reads_parquet(prefix, tmp_path):
    command, path = prefix / "bin/wholestage", tmp_path / "n.parquet"
    run_command(command, "-o", path, "SELECT 42 AS n")
    assert run_command(command, f"SELECT n FROM parquet.`{path}`") == "n\n42\n"


@pytest.mark.parametrize("is_pyarrow_first", [False, True])
def test_it_works_beside_another_arrow(prefix, tmp_path, is_pyarrow_first):
    pytest.importorskip("pyarrow")
    program = f"""
{"import pyarrow.parquet" if is_pyarrow_first else ""}
{README_EXAMPLE}
import pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.parquet.read_table("numbers.parquet"), "copy.parquet")
print(session.sql("SELECT sum(id) AS total FROM parquet.`copy.parquet`").to_arrow().to_pylist())
"""
    environment = os.environ | {"PYTHONPATH": str(next(prefix.glob("lib/*/site-packages")))}
    output = run_command(sys.executable, "-c", program, cwd=tmp_path, env=environment)
    assert output.endswith("[{'total': 499500}]\n")


def test_it_has_the_spark_package_and_its_pytest_plugin(prefix):
    program = """
from importlib.metadata import distribution
from importlib.util import find_spec
package = distribution("wholestage")
[plugin] = package.entry_points.select(group="pytest11")
print(package.metadata.get_all("Provides-Extra"), bool(find_spec(plugin.module)))
"""
    assert run_command(prefix / "bin/python", "-I", "-c", program) == "['spark'] True\n"
    assert list(prefix.rglob("wholestage/py.typed"))
