"""What --overwrite may replace, what it preserves, and how the parts of jobs are kept apart."""

import os
import stat
import struct
import subprocess
import time
from pathlib import Path

import pytest
from conftest import JOB_MARKER, PROGRAM, get_error, get_output, list_files

ROWS = "SELECT id FROM range(1000)"
COUNT = ("--schema", "id bigint", "SELECT count(*) AS n FROM unsaferow.`out`")
OTHER_ID = 12345


def get_part_options(part_count, part):
    return ("--format", "unsaferow", "-o", "out", "--parts", str(part_count), "--part", str(part))


def write_job(part_count, *options):
    for part in range(part_count):
        get_output(*get_part_options(part_count, part), *options, ROWS)


def get_mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def test_a_directory_of_parts_is_replaced():
    get_output("--parts", "3", "-o", "out", ROWS)
    spark_part = "part-00000-0f8fad5b-d9cb-469f-a165-70867728950e-c000.snappy.parquet"
    for name in ("_SUCCESS", "._SUCCESS.crc", spark_part, f".{spark_part}.crc"):
        Path("out", name).touch()
    assert "--overwrite" in get_error("--parts", "1", "-o", "out", "SELECT 1")
    get_output("--parts", "1", "-o", "out/", "--overwrite", "SELECT 1")
    assert list_files() == ["out", "out/part-00000.csv"]


@pytest.mark.parametrize(
    "foreign", ["notes.txt", ".env", "_config.yml", "part-00000.csv.bak", "a=1/notes.txt"]
)
@pytest.mark.parametrize(
    "destination", [["-o", "docs"], ["-o", "link"], ["-o", "docs", "--part", "0"]]
)
def test_a_foreign_file_protects_its_directory(foreign, destination):
    Path("docs/a=1").mkdir(parents=True)
    Path("docs/part-00000.csv").touch()
    Path("docs", foreign).touch()
    Path("link").symlink_to("docs")
    before = list_files()
    assert foreign in get_error("--parts", "2", "--overwrite", *destination, ROWS)
    assert list_files() == before


def test_a_subdirectory_protects_its_directory():
    Path("home/photos").mkdir(parents=True)
    assert "home/photos" in get_error("--parts", "2", "-o", "home", "--overwrite", "SELECT 1")
    assert list_files() == ["home", "home/photos"]


@pytest.mark.parametrize(
    ("options", "new_path"), [([], "out"), (["--parts", "1", "--overwrite"], "out/notes.txt")]
)
def test_a_file_that_appears_during_the_run_is_kept(options, new_path):
    slow = "SELECT id FROM range(200000000) WHERE xxhash64(id) = 1"
    command = [PROGRAM, "--threads", "1", "-o", "out", *options, slow]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not list_files() and process.poll() is None:
            time.sleep(0.001)
        Path(new_path).parent.mkdir(exist_ok=True)
        Path(new_path).write_text("kept")
        assert b"PATH_ALREADY_EXISTS" in process.communicate()[1]
    assert list_files() == sorted({"out", new_path}) and Path(new_path).read_text() == "kept"


def test_a_dangling_link_needs_overwrite_and_stays_a_link():
    Path("out.csv").symlink_to("target.csv")
    assert "--overwrite" in get_error("-o", "out.csv", "SELECT 1 AS a")
    get_output("-o", "out.csv", "--overwrite", "SELECT 1 AS a")
    assert Path("out.csv").is_symlink() and Path("target.csv").read_text() == "a\n1\n"


@pytest.mark.parametrize("options", [["/dev/stdout", "--overwrite"], ["/dev/fd/1"]])
def test_an_inherited_descriptor_is_appended_to(options):
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        subprocess.run([PROGRAM, "-o", *options, "SELECT 1 AS a"], stdout=log, check=True)
    assert Path("log").read_text() == "earlier\na\n1\n"


# Permissions


@pytest.mark.parametrize("mode", [0o664, 0o600, 0o440])
def test_a_file_keeps_its_mode(mode):
    Path("out.csv").touch()
    os.chmod("out.csv", mode)
    get_output("-o", "out.csv", "--overwrite", ROWS)
    assert get_mode("out.csv") == mode


@pytest.mark.parametrize("is_one_run", [True, False])
def test_a_directory_and_its_parts_keep_their_modes_and_owners(is_one_run):
    write_job(2)
    owner = (OTHER_ID, OTHER_ID) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for path in [Path("out"), *Path("out").iterdir()]:
        path.chmod(0o700 if path.is_dir() else 0o600)
        os.chown(path, *owner)
    if is_one_run:
        get_output("--parts", "3", "-o", "out", "--overwrite", ROWS)
    else:
        write_job(3, "--overwrite")
    assert [get_mode(path) for path in list_files()] == [0o700, 0o600, 0o600, 0o600]
    assert {(os.stat(path).st_uid, os.stat(path).st_gid) for path in list_files()} == {owner}


def test_a_file_keeps_its_access_control_list():
    unused = 0xFFFFFFFF
    owner, user, group, mask, other = 0x01, 0x02, 0x04, 0x10, 0x20
    entries = [(owner, 6, unused), (user, 4, OTHER_ID), (group, 0, unused)]
    entries += [(mask, 4, unused), (other, 0, unused)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    Path("out.csv").touch()
    try:
        os.setxattr("out.csv", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("the file system has no access control lists")
    get_output("-o", "out.csv", "--overwrite", ROWS)
    assert os.getxattr("out.csv", "system.posix_acl_access") == acl


# Jobs


def test_overwrite_removes_the_parts_of_another_job():
    write_job(4)
    write_job(2, "--overwrite")
    assert get_output(*COUNT) == "n\n1000\n"


@pytest.mark.parametrize(
    "change",
    [
        [ROWS + " WHERE id > 5"],
        [ROWS, "--parts", "3"],
        [ROWS, "--seed", "1"],
        [ROWS, "--param", "unused=1"],
        [ROWS, "--format", "csv"],
    ],
)
def test_a_part_of_another_job_is_refused(change):
    get_output(*get_part_options(2, 0), ROWS)
    assert "another job" in get_error(*get_part_options(2, 1), *change)
    get_output(*get_part_options(2, 1), "--threads", "3", ROWS + ";\n")
    assert get_output(*COUNT) == "n\n1000\n"


def test_a_failed_part_leaves_the_previous_job():
    write_job(2)
    get_error(*get_part_options(1, 0), "--overwrite", "SELECT 1 DIV (id - 9) FROM range(10)")
    assert get_output(*COUNT) == "n\n1000\n"


def test_concurrent_parts_replace_a_job():
    write_job(3)
    commands = [[PROGRAM, *get_part_options(8, part), "--overwrite", ROWS] for part in range(8)]
    processes = [subprocess.Popen(command) for command in commands]
    assert [process.wait() for process in processes] == [0] * 8
    assert get_output(*COUNT) == "n\n1000\n"


def test_a_missing_part_is_detected_and_can_be_written_again():
    get_output("--format", "unsaferow", "--parts", "4", "-o", "out", ROWS)
    Path("out/part-00003.unsaferow").unlink()
    *schema, count = COUNT
    for pattern in ("out", "ou*", "out/*", "out/part-*.unsaferow"):
        assert "part-00003" in get_error(*schema, count.replace("`out`", f"`{pattern}`"))
    assert get_output(*schema, count.replace("`out`", "`out/part-0000[01]*`")) == "n\n500\n"
    get_output(*get_part_options(4, 3), ROWS)
    assert get_output(*COUNT) == "n\n1000\n"


def test_an_extra_part_is_detected():
    write_job(2)
    os.link("out/part-00001.unsaferow", "out/part-00002.unsaferow")
    assert "several jobs" in get_error(*COUNT)


def test_a_directory_without_a_marker_is_read():
    write_job(2)
    (marker,) = Path("out").glob(JOB_MARKER)
    marker.unlink()
    assert get_output(*COUNT) == "n\n1000\n"
