"""Parsing an expression's text, and errors that point into it."""

import ast
import re
import unicodedata
import warnings
from textwrap import dedent

from webjig.errors import StepError, TemplateError, WebjigError

_DEEPEST_SYNTAX = 150
_SHOWN_EACH_SIDE = 60
_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
# What people write from habit, tried on the source with its quoted parts emptied.
_HABITS = {
    r"^\s*(https?://|/\w|www\.)": "text needs quotes: '...'",
    r"^\s*\(?(\.?//|\./|@)": "an XPath goes in a call: xpath('...')",
    r"&&|\|\||!(?!=)": "write and, or, not",
    r"[=!]==": "write == or !=",
    r"=>": "write lambda x: ...",
    r"\?.*:": "write A if TEST else B",
    r"`|\$\{|^\s*\{\{": "to put a value into text, write f'...{name}...'",
    r"^\s*(var|let|const)\s": "write name = value",
}


class PlacedError(StepError):
    """A fault whose text shows its place already."""


class Source:
    def __init__(self, text: str, *, statements: bool) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._text = dedent(text) if statements else text.strip()
        self._statements = statements
        # In brackets, an expression may run over several lines.
        self._bracketed = not statements and "\n" in self._text

    def expression(self) -> ast.expr:
        if not self._text:
            raise TemplateError("the expression is empty")
        tree = self._parse(f"(\n{self._text}\n)" if self._bracketed else self._text, "eval")
        assert isinstance(tree, ast.Expression)
        return tree.body

    def statements(self) -> list[ast.stmt]:
        tree = self._parse(self._text, "exec")
        assert isinstance(tree, ast.Module)
        return tree.body

    def refusal(self, node: ast.AST, cause: str) -> TemplateError:
        return TemplateError(self._at_node(node, cause))

    def failure(self, node: ast.AST, error: Exception, subject: str = "") -> PlacedError:
        """The error of a running node, in the user's terms. `subject` is what was being called."""
        if isinstance(error, PlacedError):
            return error
        if isinstance(error, ZeroDivisionError):
            cause = "division by zero"
        elif isinstance(error, OverflowError):
            cause = "the number is too large"
        elif isinstance(error, RecursionError | MemoryError):
            cause = "the value is too large or nested too deeply"
        elif isinstance(error, WebjigError | ValueError | TypeError | IndexError):
            cause = str(error).replace("'NoneType'", "null").replace("NoneType", "null")
        else:
            cause = f"{type(error).__name__}: {error}"
        return PlacedError(self._at_node(node, f"{subject}: {cause:.500}" if subject else cause[:500]))

    def _parse(self, text: str, mode: str) -> ast.AST:
        try:
            with warnings.catch_warnings(action="ignore"):  # of '\d' in a regex
                tree = ast.parse(text, mode=mode)
        except SyntaxError as error:
            cause = error.msg + self._hint()
            raise TemplateError(self._at(error.lineno or 1, (error.offset or 1) - 1, cause)) from None
        except (RecursionError, MemoryError):
            raise TemplateError("the expression is nested too deeply") from None
        except ValueError as error:
            raise TemplateError(f"the expression can't be read: {error}") from None
        level: list[ast.AST] = [tree]
        for _ in range(_DEEPEST_SYNTAX):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise TemplateError(f"the expression is nested more than {_DEEPEST_SYNTAX} deep")
        return tree

    def _hint(self) -> str:
        code = _QUOTED.sub("''", self._text)
        for habit, hint in _HABITS.items():
            if re.search(habit, code[:2000]):
                return f"; {hint}"
        if not self._statements and re.match(r"[\w\[\]' ]+=(?!=)", code):
            return "; compare with ==, or assign in a set-var or run-script step"
        if not self._statements and re.fullmatch(r"\w+( \w+)+", code):
            return "; text needs quotes: '...'"
        return ""

    def _line(self, number: int) -> tuple[int, str]:
        lines = self._text.split("\n")
        index = min(max(number - 1 - self._bracketed, 0), len(lines) - 1)
        return index + 1, lines[index]

    def _at_node(self, node: ast.AST, cause: str) -> str:
        number, offset = 1, 0
        if isinstance(node, ast.Attribute) and node.end_lineno and node.end_col_offset:
            number, offset = node.end_lineno, max(0, node.end_col_offset - len(node.attr.encode()))
        elif isinstance(node, ast.expr | ast.stmt | ast.keyword):
            number, offset = node.lineno, node.col_offset
        before = self._line(number)[1].encode(errors="replace")[:offset]  # the offset counts bytes
        return self._at(number, len(before.decode(errors="ignore")), cause)

    def _at(self, number: int, column: int, cause: str) -> str:
        number, line = self._line(number)
        line = "".join(letter if letter.isprintable() else " " for letter in line)
        column = min(max(column, 0), len(line))
        before, after = line[:column].lstrip(), line[column:]
        if len(before) > _SHOWN_EACH_SIDE:
            before = "..." + before[-_SHOWN_EACH_SIDE:]
        if len(after) > _SHOWN_EACH_SIDE:
            after = after[:_SHOWN_EACH_SIDE] + "..."
        width = sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in before)
        place = f" (line {number})" if "\n" in self._text.strip() else ""
        return f"{cause}{place}\n  {before}{after}\n  {' ' * width}^"
