"""FEEL text to a tree. There is no separate lexer: where a name ends depends on the names in scope.

From the loosest: or; and; comparison; between, in, instance of; + -; * /; **; negation; path, filter, call.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from operator import itemgetter

from kirto.engine.feel import tree
from kirto.engine.feel.functions import FUNCTIONS
from kirto.engine.feel.names import PART, START, Names
from kirto.engine.feel.scanner import CONSTANTS, Scanner
from kirto.engine.feel.tree import Node
from kirto.engine.feel.types import ANY, BUILT_IN, ContextType, FunctionType, ListType, RangeType, Type
from kirto.engine.semantics import Change, has
from kirto.engine.values import parse_temporal

# `working time between 1 and 5` compares a variable, so that function is known only by its parenthesis.
BUILT_IN_NAMES = Names(
    name for name in (*FUNCTIONS, *BUILT_IN) if " " in name and not name.endswith(" between")
)

_KEYWORD = rf"(?:and|or|in|between|then|else|return|satisfies|instance\s+of)(?!{PART})"
_WORDS = re.compile(rf"(?!{_KEYWORD}){START}{PART}*+(?:['’]{PART}+|\s+(?!{_KEYWORD}){PART}+)*+")
_FIELD = re.compile(rf"{START}{PART}*+(?:['’]{PART}+|\s+(?!{_KEYWORD}){PART}+)*+")
_QUOTED = re.compile(r"`([^`]+)`")
_DECLARED = rf"{START}(?:{PART}|[\s./\-'’+*])*+"
_KEY = re.compile(_DECLARED)
_ARGUMENT_NAME = re.compile(rf"({_DECLARED}):")
_OPENING = re.compile(rf"(?:if|for|some|every)(?!{PART})|function(?=\s*\()")
_KEYWORD_CALL = re.compile(r"(?:and|or)(?=\()")
_BETWEEN_CALL = re.compile(r"working\s+(time|days)\s+between(?=\()")
_OPERATOR = re.compile(rf"\*\*|[<>!]=|[-+*/<>=]|(?:and|or|in|between|instance(?=\s+of))(?!{PART})")
_COMPARISON = re.compile(r"[<>!]=|[<>=]")
# In `[1..10[` the last bracket closes the interval, which shows in what follows it.
_NO_FILTER = re.compile(rf"\[\s*(?:$|[),=!\]}}]|\.(?![0-9])|{_KEYWORD})")
_LEVELS = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(("=", "!=", "<", "<=", ">", ">="), 3),
    **dict.fromkeys(("between", "in", "instance"), 4),
    **dict.fromkeys("+-", 5),
    **dict.fromkeys("*/", 6),
    "**": 7,
}
_SUM = 5
_MISTAKES = {
    "==": "FEEL compares with '=', not '=='",
    "<>": "FEEL writes '!=', not '<>'",
    "&&": "FEEL writes 'and', not '&&'",
    "||": "FEEL writes 'or', not '||'",
    **dict.fromkeys("'‘“„", 'FEEL puts text in straight double quotes, as in "gold"'),
}


def parse(
    text: str, names: Names | None = None, types: Mapping[str, Type] = BUILT_IN, start: int = 0
) -> Node:
    parser = _Parser(text, start, names, types)
    return parser.finish(parser.expression())


def parse_tests(text: str, names: Names | None = None, types: Mapping[str, Type] = BUILT_IN) -> tree.Tests:
    """Unary tests, as in a decision table's cell."""
    if text.strip() in ("", "-"):
        return tree.Tests(())
    parser = _Parser(text, 0, names, types)
    start = parser.position
    if parser.take("not") and parser.take("("):
        tests = parser.several(parser.expression, ")")
        if tests and parser.position == len(text):
            parser.finish(negated := tree.Tests(tests, negated=True))
            return negated
    parser.move(start)
    alternatives = [parser.expression()]
    while parser.take(","):
        alternatives.append(parser.expression())
    parser.finish(positive := tree.Tests(tuple(alternatives)))
    return positive


def parse_type(text: str, names: Names, types: Mapping[str, Type]) -> Type:
    parser = _Parser(text, 0, names, types)
    found = parser.type()
    parser.finish(tree.Literal(None))
    return found


class _Parser(Scanner):
    def __init__(self, text: str, start: int, names: Names | None, types: Mapping[str, Type]) -> None:
        super().__init__(text, start)
        self.names = Names(outer=names or BUILT_IN_NAMES)
        self.types = types
        self.filters = 0  # how many are open

    def finish(self, node: Node) -> Node:
        if self.position < len(self.text):
            self.name_mistake()
            self.expected("an operator or the end")
        return self.bounded(node)

    def name_mistake(self) -> None:
        for token, reason in _MISTAKES.items():
            if self.at(token):
                self.fail(reason)

    def expression(self, level: int = 1) -> Node:
        self.descend()
        left = self.operand()
        while (found := _OPERATOR.match(self.text, self.position)) and _LEVELS[found[0]] >= level:
            self.name_mistake()
            self.move(found.end())
            left = self.infix(found[0], left)
        self.nesting -= 1
        return left

    def infix(self, operator: str, left: Node) -> Node:
        if operator == "between":
            low = self.expression(_SUM)
            self.expect("and")
            return tree.Between(left, low, self.expression(_SUM))
        if operator == "instance":
            self.expect("of")
            return tree.InstanceOf(left, self.type())
        if operator == "in":
            return tree.In(left, self.tests())
        return tree.Operation(operator, left, self.expression(_LEVELS[operator] + 1))

    def tests(self) -> tree.Tests:
        if not self.take("("):
            return tree.Tests((self.expression(_SUM),))
        first = self.expression()
        if self.take(","):
            return tree.Tests((first, *self.several(self.expression, ")")))
        return tree.Tests((self.postfix(self.close_parenthesis(first)),))

    def operand(self) -> Node:
        if self.take("-"):
            return tree.Prefix("-", self.expression(_LEVELS["**"] + 1))
        if found := self.read(_COMPARISON):
            return tree.Comparison(found[0], self.expression(_SUM))
        return self.postfix(self.primary())

    def postfix(self, node: Node) -> Node:
        while True:
            if self.at(".") and not self.at(".."):
                self.take(".")
                node = tree.Path(node, self.name(_FIELD))
            elif self.at("[") and not _NO_FILTER.match(self.text, self.position):
                self.take("[")
                self.filters += 1
                node = tree.Filter(node, self.expression())
                self.filters -= 1
                self.expect("]")
            elif self.take("("):
                node = self.call(node)
            else:
                return node

    def primary(self) -> Node:
        if number := self.number():
            return number
        if self.at('"'):
            return tree.Literal(self.string())
        if self.take("@"):
            return self.temporal()
        if self.take("("):
            return self.close_parenthesis(self.expression())
        if self.take("["):
            return self.list_or_interval()
        if self.take("{"):
            entries = self.several(self.entry, "}")
            return tree.ContextOf(tuple(key for key, _ in entries), tuple(value for _, value in entries))
        if self.at("]") and ".." in self.text:
            self.take("]")
            start = self.expression()
            self.expect("..")
            return self.interval(start, False)
        if has(Change.CAMUNDA_FEEL) and (called := self.read(_KEYWORD_CALL)):
            return tree.Name(called[0])
        if has(Change.WORKING_TIME) and (called := self.read(_BETWEEN_CALL)):
            return tree.Name(f"working {called[1]} between")
        opening = _OPENING.match(self.text, self.position)
        if opening and self.names.longest(self.text, self.position)[1] <= opening.end():
            self.move(opening.end())
            if opening[0] == "if":
                return self.conditional()
            return self.function() if opening[0] == "function" else self.loop(opening[0])
        name = self.name(what="a value")
        return tree.Literal(CONSTANTS[name]) if name in CONSTANTS else tree.Name(name)

    def name(self, pattern: re.Pattern[str] = _WORDS, what: str = "a name") -> str:
        if quoted := self.read(_QUOTED):
            return quoted[1]
        name, end = self.names.longest(self.text, self.position)
        if self.names.fields and (self.filters or pattern is _FIELD):
            name, end = max(
                (name, end), self.names.fields.longest(self.text, self.position), key=itemgetter(1)
            )
        words = pattern.match(self.text, self.position)
        if words and words.end() > end:
            name, end = " ".join(words[0].split()), words.end()
        if not name:
            self.name_mistake()
            self.expected(what)
        self.move(end)
        return name

    def declare(self, pattern: re.Pattern[str]) -> str:
        found = self.read(pattern) or self.expected("a name")
        self.names.add(name := " ".join(found[0].split()))
        return name

    def temporal(self) -> Node:
        if not self.at('"'):
            self.expected('a date, time or duration in quotes, as in @"2030-01-31"')
        text = self.string()
        try:
            return tree.Literal(parse_temporal(text))
        except ValueError:
            # The standard makes this null, not a syntax error; the call says why.
            reader = "duration" if "P" in text[:2] else "time" if text[2:3] == ":" else "date and time"
            return tree.Call(tree.Name(reader), (tree.Literal(text),))

    def close_parenthesis(self, first: Node) -> Node:
        if self.take(".."):
            return self.interval(first, False)
        self.expect(")")
        return first

    def list_or_interval(self) -> Node:
        start = self.position
        # `[]1..2]]` is a list of one interval; in `[]`, nothing that starts a value follows.
        if self.take("]") and not (self.number() or self.at('"') or self.at("@")):
            return tree.ListOf(())
        self.move(start)
        items = [self.expression()]
        if self.take(".."):
            return self.interval(items[0], True)
        while self.take(","):
            items.append(self.expression())
        if not self.take("]"):
            self.expected("',' or ']'")
        return tree.ListOf(tuple(items))

    def interval(self, start: Node, start_included: bool) -> Node:
        end = self.expression(_SUM)
        end_included = self.take("]")
        if not (end_included or self.take(")") or self.take("[")):
            self.expected("']' or ')'")
        return tree.Interval(start, end, start_included, end_included)

    def entry(self) -> tuple[str, Node]:
        key = (
            self.string()
            if self.at('"')
            else " ".join((self.read(_KEY) or self.expected("a name"))[0].split())
        )
        self.expect(":")
        if self.at("function"):  # which may call itself
            self.names.add(key)
        value = self.expression()
        if _KEY.fullmatch(key):
            self.names.add(key)
        return key, value

    def call(self, target: Node) -> Node:
        if not _ARGUMENT_NAME.match(self.text, self.position):
            return tree.Call(target, self.several(self.expression, ")"))
        arguments = self.several(self.named_argument, ")")
        return tree.Call(target, tuple(value for _, value in arguments), tuple(name for name, _ in arguments))

    def named_argument(self) -> tuple[str, Node]:
        found = self.read(_ARGUMENT_NAME) or self.expected("a parameter's name and ':'")
        return " ".join(found[1].split()), self.expression()

    def conditional(self) -> Node:
        condition = self.expression()
        self.expect("then")
        then = self.expression()
        self.expect("else")
        return tree.If(condition, then, self.expression())

    def loop(self, keyword: str) -> Node:
        iterations: list[tree.Iteration] = []
        while not iterations or self.take(","):
            name = self.declare(_WORDS)
            self.expect("in")
            source = self.expression()
            iterations.append(tree.Iteration(name, source, self.expression() if self.take("..") else None))
        if len(iterations) > 20:
            self.fail("a loop has at most 20 variables")
        self.expect("return" if keyword == "for" else "satisfies")
        return tree.Loop(keyword, tuple(iterations), self.expression())

    def function(self) -> Node:
        self.expect("(")
        parameters = dict(self.several(self.parameter, ")"))
        if self.take("external"):
            return tree.FunctionOf(parameters, external_function(self.expression()))
        return tree.FunctionOf(parameters, self.expression())

    def parameter(self) -> tuple[str, Type]:
        return self.declare(_KEY), self.type() if self.take(":") else ANY

    def type(self) -> Type:
        self.descend()
        start = self.position
        name = self.name(what="a type")
        while self.take("."):
            name += "." + self.name(_FIELD)
        found: Type | None
        if name in ("list", "range") and self.take("<"):
            found = ListType(self.type()) if name == "list" else RangeType(self.type())
            self.expect(">")
        elif name == "context" and self.take("<"):
            found = ContextType(dict(self.several(self.parameter, ">")))
        elif name == "function" and self.take("<"):
            parameters = list(self.several(self.type, ">"))
            self.expect("->")
            found = FunctionType(parameters, self.type())
        elif not (found := self.types.get(name)):
            self.position = start
            self.fail(f"there is no type '{name}'")
        self.nesting -= 1
        return found


def external_function(mapping: Node, language: str = "") -> tree.Refused:
    """The refusal of a Java or PMML function, named by what its mapping says."""
    nodes = [node for node, _ in tree.walk(mapping)]
    pmml = any(isinstance(node, tree.ContextOf) and "pmml" in node.keys for node in nodes)
    words = [
        node.value for node in reversed(nodes) if isinstance(node, tree.Literal) and type(node.value) is str
    ]
    language = language or ("PMML" if pmml else "Java")
    return tree.Refused(
        f"Kirto does not run {language} functions: {' '.join(words) or 'external'}", external=True
    )
