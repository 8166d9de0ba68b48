"""Defining and calling functions."""

from __future__ import annotations

from kirto.engine.feel import tree
from kirto.engine.feel.compiler import closure, compiles
from kirto.engine.feel.functions import built_in
from kirto.engine.feel.guards import PROBES, lenient, needing
from kirto.engine.feel.run import Cause, Closure, Scope, current, null, spend
from kirto.engine.feel.types import ANY, Function, Type, type_name
from kirto.engine.values import Value


class Lambda(Function):
    """A function written in FEEL or as a boxed expression, with the scope in which it was defined."""

    def __init__(
        self, parameters: dict[str, Type], result: Type, body: Closure, scope: Scope, cost: int, frames: int
    ) -> None:
        self.parameters, self.result, self.body, self.scope = parameters, result, body, scope
        self.cost, self.frames = cost, frames

    def call(self, arguments: list[Value]) -> Value:
        if len(arguments) != len(self.parameters):
            expected = f"expected arguments for ({', '.join(self.parameters)})"
            return null(f"{expected}, found {len(arguments)}", Cause.BAD_CALL)
        return self.call_named(dict(zip(self.parameters, arguments, strict=True)))

    def call_named(self, arguments: dict[str, Value]) -> Value:
        if unknown := arguments.keys() - self.parameters.keys():
            return null(f"the function has no parameter '{min(unknown)}'", Cause.BAD_CALL)
        bound = {}
        for name, kind in self.parameters.items():
            bound[name] = given = arguments.get(name)
            if kind is not ANY and given is not None:
                bound[name] = kind.coerce(given)
                if bound[name] is None:
                    return null(f"the argument '{name}' is not of the type {kind.name}")
        spend(self.cost)
        run = current()
        run.descend(self.frames)
        try:
            return self.body(Scope(bound, self.scope))
        finally:
            run.frames -= self.frames


@compiles(tree.FunctionOf)
def _function(node: tree.FunctionOf) -> Closure:
    parameters, body = node.parameters, closure(node.body)
    result = node.body.type if isinstance(node.body, tree.Typed) else ANY
    cost, frames = node.body.cost() + 8, 2 * tree.height(node.body) + 3
    return lambda scope: Lambda(parameters, result, body, scope, cost, frames)


def _callee(node: tree.Node) -> Closure:
    if not isinstance(node, tree.Name):
        return closure(node)
    name, standard = node.name, built_in(node.name)
    # A variable named `date` or `count` does not hide the function.
    return lambda scope: found if isinstance(found := scope.find(name), Function) else standard


@compiles(tree.Call)
def _call(node: tree.Call) -> Closure:
    callee, names = _callee(node.target), node.names
    arguments = [closure(argument) for argument in node.arguments]
    name = node.target.name if isinstance(node.target, tree.Name | tree.Path) else None
    if name in PROBES and arguments:
        arguments[0] = lenient(arguments[0])
    if names and len(set(names)) < len(names):
        return lambda scope: null("a call names the same parameter twice", Cause.BAD_CALL)

    def call(scope: Scope) -> Value:
        function = callee(scope)
        if not isinstance(function, Function):
            reason = f"there is no function '{name}'" if name else f"cannot call {type_name(function)}"
            return null(reason, Cause.BAD_CALL)
        values = [argument(scope) for argument in arguments]
        if names is None:
            return function.call(values)
        return function.call_named(dict(zip(names, values, strict=True)))

    # These, and a model's own functions, may well answer a missing entry with null.
    passes_null_on = name is None or name in (*PROBES, "string", "fromAi") or not built_in(name)
    return call if passes_null_on else needing(call, *node.arguments)
