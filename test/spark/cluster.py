"""Spark sessions, in one JVM or on a standalone cluster on loopback, with the plug-in's jar."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

HERE = Path(__file__).resolve().parent
JAR = Path(os.environ.get("WS_BUILD", HERE.parents[1] / "build")) / "wholestage-spark.jar"
HOST = "127.0.0.1"
WORKERS = 2
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def wait_until(condition: Callable[[], object], timeout_seconds: float = 120) -> None:
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)


def _find_free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


@contextmanager
def _run_daemon(name: str, log: Path, *arguments: str) -> Iterator[None]:
    """A master or a worker. It ends with this process, and takes its executors down with it."""
    command = [f"{os.environ['SPARK_HOME']}/bin/spark-class", name, "--host", HOST]
    with log.open("w") as output:
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command, "--webui-port", "0", *arguments],
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _set_environment(directory: Path) -> None:
    os.environ.update(
        JAVA_HOME=f"{sys.prefix}/lib/jvm",
        PYSPARK_PYTHON=sys.executable,
        SPARK_CONF_DIR=str(HERE),
        SPARK_DAEMON_JAVA_OPTS=f"{QUICK_START} -Dspark.master.rest.enabled=false",
        SPARK_DAEMON_MEMORY="256m",
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_LOCAL_DIRS=str(directory),
        SPARK_LOCAL_IP=HOST,
        SPARK_SCALA_VERSION="2.13",
    )


def submit_locally(job: Path, directory: Path) -> subprocess.CompletedProcess[str]:
    """Runs `job` in a JVM of its own, with `directory` first on the class path."""
    _set_environment(directory)
    command = [
        f"{os.environ['SPARK_HOME']}/bin/spark-submit",
        "--master=local[1]",
        f"--driver-class-path={directory}:{JAR}",
        f"--driver-java-options={QUICK_START}",
        "--conf=spark.sql.extensions=wholestage.spark.Extensions",
        "--conf=spark.ui.enabled=false",
        str(job),
    ]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True)


@contextmanager
def start_cluster_session(directory: Path) -> Iterator[SparkSession]:
    """Starts a master and its workers, which keep their files and logs in `directory`."""
    _set_environment(directory)
    port = _find_free_port()
    url = f"spark://{HOST}:{port}"
    deploy = "org.apache.spark.deploy"
    with ExitStack() as stack:
        stack.enter_context(
            _run_daemon(f"{deploy}.master.Master", directory / "master", "-p", str(port))
        )
        wait_until(lambda: _is_listening(port))
        for i in range(WORKERS):
            options = ["--cores", "1", "--memory", "1g", "--work-dir", f"{directory}/work{i}", url]
            stack.enter_context(
                _run_daemon(f"{deploy}.worker.Worker", directory / f"worker{i}", *options)
            )
        yield stack.enter_context(_start_session(url, directory))


@contextmanager
def start_local_session(directory: Path) -> Iterator[SparkSession]:
    _set_environment(directory)
    with _start_session("local[1]", directory) as session:
        yield session


@contextmanager
def _start_session(master: str, directory: Path) -> Iterator[SparkSession]:
    settings: dict[str, str | int | float | bool | None] = {
        "spark.jars": str(JAR),
        "spark.sql.extensions": "wholestage.spark.Extensions",
        "spark.driver.host": HOST,
        "spark.driver.extraJavaOptions": QUICK_START,
        "spark.executor.extraJavaOptions": QUICK_START,
        "spark.executor.memory": "600m",
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": WORKERS,
        "spark.sql.leafNodeDefaultParallelism": 1,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.warehouse.dir": str(directory / "warehouse"),
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    session = SparkSession.builder.master(master).config(map=settings).getOrCreate()
    try:
        yield session
    finally:
        session.stop()
