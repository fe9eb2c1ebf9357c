"""Gandiva's expression trees, written as calls such as tree.add(tree.id, 1)."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.gandiva as gandiva

TESTS = ("less_than", "greater_than", "like")
RESULT_TYPES = {"castFLOAT8": pa.float64(), "char_length": pa.int32()} | dict.fromkeys(
    TESTS, pa.bool_()
)


class Tree:
    """Its attributes are the schema's columns, and Gandiva's functions."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._builder = gandiva.TreeExprBuilder()
        vars(self).update({field.name: self._builder.make_field(field) for field in schema})

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*operands: object) -> object:
            nodes = [self._node(operand) for operand in operands]
            result = RESULT_TYPES.get(name, nodes[0].return_type())
            return self._builder.make_function(name, nodes, result)

        return call

    def choose(self, condition: gandiva.Node, yes: gandiva.Node, no: object) -> gandiva.Node:
        return self._builder.make_if(condition, yes, self._node(no), yes.return_type())

    def both(self, left: gandiva.Node, right: gandiva.Node) -> gandiva.Node:
        return self._builder.make_and([left, right])

    def projector(self, nodes: list[gandiva.Node], selection: str = "NONE") -> gandiva.Projector:
        columns = [self._builder.make_expression(n, pa.field("c", n.return_type())) for n in nodes]
        return gandiva.make_projector(self._schema, columns, pa.default_memory_pool(), selection)

    def filter(self, condition: gandiva.Node) -> gandiva.Filter:
        return gandiva.make_filter(self._schema, self._builder.make_condition(condition))

    def _node(self, operand: object) -> gandiva.Node:
        if isinstance(operand, int | float | str):
            return self._builder.make_literal(operand, pa.scalar(operand).type)
        return operand
