"""PySpark with no JVM: its Spark Connect client talks to this engine, in process.

    spark = wholestage.spark.create_session()
    spark.range(10).groupBy(F.col("id") % 3).count().show()

A request passes through `_channel` (or `_server`) and `_service`. `_relations` and `_expressions`
translate its plan into SQL, which `_backend` runs. The SQL uses the forms that start with #, of
lib/sql/data_frame.c, so that the engine resolves every name and type.
"""

import gc
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

__all__ = ["create_session"]


def create_session(conf: Mapping[str, str | int | bool] | None = None) -> "SparkSession":
    """Returns a new session with these settings, and makes it PySpark's active one."""
    # pytest imports this package for its plug-in even where PySpark is not installed.
    is_collecting = gc.isenabled()
    gc.disable()  # the imports leave no garbage, but would trigger many collections
    try:
        from wholestage.spark._channel import connect_in_process
    finally:
        if is_collecting:
            gc.enable()

    return connect_in_process(conf or {})
