"""An in-process gRPC channel, which passes the client's requests directly to the service."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import grpc
from pyspark.errors.exceptions.connect import convert_exception
from pyspark.sql import SparkSession
from pyspark.sql.connect.client import ChannelBuilder
from pyspark.sql.connect.session import SparkSession as ConnectSession

from wholestage._output import format_option
from wholestage.spark._errors import SparkError
from wholestage.spark._service import Service

# These make pyspark.sql.functions build Connect plans, and SparkSession.builder.getOrCreate()
# return the active session. The URL has no host, so nothing can connect to it.
CONNECT_ENVIRONMENT = {"SPARK_CONNECT_MODE_ENABLED": "1", "SPARK_REMOTE": "sc://"}


@contextmanager
def raise_pyspark_errors() -> Iterator[None]:
    try:
        yield
    except SparkError as error:
        raise convert_exception(error.to_error_info(), str(error), None) from None


class InProcessChannel(ChannelBuilder):
    """Both the channel and its builder. Messages are never serialized."""

    _open_count = 0
    _added_variables: list[str] = []  # noqa: RUF012

    def __init__(self, service: Service) -> None:
        super().__init__()
        self._service = service
        self._is_open = True
        InProcessChannel._open_count += 1
        for name, value in CONNECT_ENVIRONMENT.items():
            if name not in os.environ:
                os.environ[name] = value
                self._added_variables.append(name)

    def close(self) -> None:
        InProcessChannel._open_count -= self._is_open
        self._is_open = False
        while not self._open_count and self._added_variables:
            os.environ.pop(self._added_variables.pop(), None)

    @property
    def host(self) -> str:
        return "wholestage"

    def toChannel(self) -> grpc.Channel:
        return self

    def unary_unary(self, path: str, **_: object) -> Callable[..., Any]:
        def call(request: object, **_: object) -> object:
            with raise_pyspark_errors():
                return self._service.call(path.rpartition("/")[2], request)

        return call

    stream_unary = unary_unary

    def unary_stream(self, path: str, **_: object) -> Callable[..., Any]:
        start = self.unary_unary(path)

        def call(request: object, **_: object) -> Iterator[Any]:
            with raise_pyspark_errors():
                yield from start(request)

        return call


def connect_in_process(conf: Mapping[str, str | int | bool]) -> SparkSession:
    settings = {key: format_option(value) for key, value in conf.items()}
    with raise_pyspark_errors():
        service = Service(settings)
    builder = ConnectSession.builder.channelBuilder(InProcessChannel(service))  # type: ignore[arg-type]
    session = builder.create()
    ConnectSession._active_session.session = session  # create() would keep an earlier one
    session.client.disable_reattachable_execute()
    return cast(SparkSession, session)
