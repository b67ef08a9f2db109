"""Read a script into functions, or say everything that is wrong with it."""

from collections.abc import Mapping
from dataclasses import dataclass

from scrapekit_suite.core.errors import DefinitionError, Position, Problem, suggest
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.scrapekit.mistakes import find_mistakes
from scrapekit_suite.languages.scrapekit.rules import BUILT_IN_VERBS, Function, Op, Rule, Verb
from scrapekit_suite.languages.scrapekit.words import Word, read_name, read_words

MAIN = "main"


@dataclass(frozen=True, slots=True)
class ScriptProgram:
    functions: Mapping[str, Function]
    warnings: tuple[Problem, ...]


def parse(source: Source, verbs: Mapping[str, Verb]) -> ScriptProgram:
    """Parse a script, or raise `DefinitionError`. `verbs` is keyed in lower case."""
    parser = _Parser(verbs)
    for number, line in enumerate(source.lines, 1):
        text = line.lstrip()
        if text and not text.startswith("#"):
            parser.read_line(source.position(number, len(line) - len(text) + 1))
    problems = parser.problems
    problems.raise_any()
    functions = {function.name: function for function in parser.functions}
    if MAIN not in functions:
        hint = "add a line '@main' above the rules to run first"
        misspelt = [name for name in functions if name.lower() == MAIN]
        if misspelt:
            hint = f"names are case-sensitive: rename {misspelt[0]!r} to 'main'"
        raise DefinitionError.at(source.position(), "there is no function named 'main'", hint)
    problems.warnings += find_mistakes(parser.functions)
    return ScriptProgram(functions, problems.sorted_warnings())


class _Parser:
    def __init__(self, verbs: Mapping[str, Verb]) -> None:
        self.functions: list[Function] = []
        self.problems = Problems()
        self._verbs = verbs
        # These two belong to the function being read.
        self._rules: list[Rule] = []
        self._labels: dict[str, int] = {}

    def read_line(self, position: Position) -> None:
        line, column = position.line_text, position.column
        match line[column - 1]:
            case "@":
                self._rules, self._labels = [], {}
                name = read_name(line, column)
                self.functions.append(Function(name, position, self._rules, self._labels))
            case ":" if self.functions:
                label = Word(read_name(line, column), column, quoted=False)
                self._add(position, "Label", BUILT_IN_VERBS["label"], [label])
            case ":":
                message = "a label above the first function is ignored"
                self.problems.warn(position, message, "move it below an '@' line")
            case _:
                self._read_rule(position)

    def _read_rule(self, position: Position) -> None:
        if not self.functions:
            message = "this rule is not inside a function"
            self.problems.add(position, message, "add a line '@main' above it")
        words = read_words(position.line_text)
        spelling = next(words).text
        verb = self._verbs.get(spelling.lower())
        if verb is None:
            known = [verb.name for verb in self._verbs.values()]
            hint = suggest(spelling, known, f"use one of {', '.join(known)}")
            self.problems.add(position, f"unknown verb {spelling!r}", hint)
            return
        parameters: list[Word] = []
        for word in words:
            if word.may_start_comment and len(parameters) >= verb.needs:
                break
            parameters.append(word)
        problem = _check(position, verb, tuple(word.text for word in parameters))
        if problem:
            self.problems.errors.append(problem)
        elif self.functions:
            self._add(position, spelling, verb, parameters)

    def _add(self, position: Position, spelling: str, verb: Verb, words: list[Word]) -> None:
        if verb.op is Op.LABEL:
            self._labels.setdefault(words[0].text, len(self._rules))
        parameters = tuple(word.text for word in words)
        columns = tuple(word.column for word in words)
        self._rules.append(Rule(self.functions[-1], spelling, parameters, position, verb, columns))


def _check(position: Position, verb: Verb, parameters: tuple[str, ...]) -> Problem | None:
    if len(parameters) < verb.needs:
        noun = "parameter" if verb.needs == 1 else "parameters"
        message = f"{verb.name} needs {verb.needs} {noun}, but has {len(parameters)}"
        hint = f"write it as: {verb.usage}" if verb.usage else "add what is missing"
        return Problem(position, message, hint)
    try:
        verdict = verb.check(parameters) if verb.check else None
    except Exception as error:
        verdict = str(error) or type(error).__name__
    if verdict is False or isinstance(verdict, str):
        hint = verdict or "see what this custom rule accepts"
        return Problem(position, f"{verb.name} does not accept these parameters", hint)
    return None
