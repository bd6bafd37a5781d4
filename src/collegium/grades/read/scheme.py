"""A degree's classification rules, read from a TOML file."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field

from collegium import words
from collegium.arrays import Texts
from collegium.errors import InputError, LimitError, blaming, nearest
from collegium.grades.model.classes import MOST_CORRELATION, MOST_PAPERS, ClassRules
from collegium.grades.model.evaluation import Evaluator, Slots
from collegium.grades.model.marginals import Scale
from collegium.grades.model.priors import Prior
from collegium.grades.model.rules import NUMBER, TRUTH, Rule
from collegium.grades.read import parsing
from collegium.grades.read.marking import Marking
from collegium.grades.read.phrasing import phrase
from collegium.inputs import cells
from collegium.inputs.files import FileSource, open_file
from collegium.inputs.settings import Strict, read_settings
from collegium.mentions import mention
from collegium.words import Condition

BUNDLED = {path.stem: path for path in sorted(Path(__file__).parents[1].glob("schemes/*.toml"))}
MOST_CHARACTERS = 50_000
MOST_STEPS = 2000
THESE_ALONE = Condition("This is for the papers listed alone, which may not be a whole degree.")
ANY_SIZE = {"papers": None, "credits": None}

Correlation = Annotated[float, Field(ge=0, le=MOST_CORRELATION)]


class _Class(Strict):
    name: str
    when: str | Annotated[list[str], Field(min_length=1)]


class _Veto(Strict):
    when: str
    at_best: str


class _Limit(Strict):
    rule: str
    why: str = ""


class _Prior(Strict):
    mean: float | None = None
    sd: float | None = Field(default=None, gt=0)
    correlation: Correlation | None = None
    drift: float | None = Field(default=None, ge=0, le=1)

    def on(self, scale: Scale) -> Prior:
        return Prior.usual(scale)._replace(**self.model_dump(exclude_none=True))


class _File(Strict):
    name: str = ""
    note: str = ""
    scale: tuple[float, float] = (0, 100)
    step: float = Field(1, gt=0)
    papers: int | None = Field(None, ge=1, le=MOST_PAPERS)
    credits: float | None = Field(None, gt=0)
    pass_mark: float = -np.inf
    top_mark: float | None = None
    veto_below: float | None = None
    correlation: Correlation | None = None
    correlation_error: Correlation | None = None
    subject_correlation: Correlation | None = None
    missing: Literal["zero", "ignore"] | None = None
    resits: str | None = None
    resit_cap: float | None = None
    otherwise: str = "Fail"
    letters: dict[str, float] = Field({}, max_length=100)
    codes: dict[str, float | str] = Field({})
    levels: dict[str, float] = Field({})
    prior: _Prior = _Prior()
    define: dict[str, str] = Field({})
    classes: list[_Class] = Field(alias="class", min_length=1, max_length=20)
    veto: list[_Veto] = Field([])
    limit: list[_Limit] = Field([])


@dataclass(frozen=True, eq=False)
class Scheme(ClassRules):
    name: str
    settings: _File
    classes: list[str]  # best first
    defined: dict[str, Rule]
    marking: Marking
    path: Path | None

    def scale(self, continuous: bool = False) -> Scale:
        scale = self.marking.scale
        return scale._replace(step=0.0) if continuous and not scale.letters else scale

    @cached_property
    def prior(self) -> Prior:
        return self.settings.prior.on(self.scale())

    def as_listed(self) -> "Scheme":
        """For any papers, whether or not they make a degree."""
        return replace(self, limits=[], settings=self.settings.model_copy(update=ANY_SIZE))

    def with_one_class(self, mean: float) -> ClassRules:
        """Rules whose one class is that the average reaches this."""
        rule = Rule(">=", TRUTH, (self.average, Rule("constant", NUMBER, value=mean)))
        return ClassRules(2, [(0, rule)], [], [], f"{self.text}\0{mean}")

    def explain(self, evaluate: Evaluator) -> Texts:
        """For each sitting, the rule that decided its class."""
        reasons = np.full(len(evaluate.marks), "No class's rule is met.", object)
        found = np.full(len(reasons), len(self.classes) - 1)
        for index, rule in reversed(self.routes):
            met = np.broadcast_to(evaluate(rule), found.shape)
            found[met], reasons[met] = index, sentence(rule)
        for index, rule in self.vetoes:
            met = evaluate(rule) & (found < index)
            found[met], reasons[met] = index, f"Held back because {phrase(rule)}."
        return reasons

    def faults(self, slots: Slots) -> Texts:
        """For each sitting, why its papers are not allowed or cannot be classed, or ""."""
        faults = np.full(len(slots.credits), "", object)
        for rule, broken in self.breaches(slots):
            if broken.any():
                faults[broken & (faults == "")] = self._why(rule)
        return faults

    def _why(self, breached: Rule) -> str:
        if breached.op == "year":
            year = f"year of study, such as {breached.parts[0].number:g}"
            levels = (
                f"Levels or dates can stand for years, as with {mention('level', '2024/25=3')}."
            )
            return f"The scheme needs each paper's {year}, in a column named year. {levels}"
        if breached.op == "subject":
            return "The scheme needs the papers' subjects."
        limits = [why for why, rule in self.limits if rule == breached]
        return limits[0] if limits else f"There are no papers for {phrase(breached, True)}."

    def find_class(self, name: str | None) -> int:
        """The best, if none is named."""
        keys = [cells.key(one).replace(":", ".") for one in self.classes]
        wanted = keys[0] if name is None else cells.key(str(name)).replace(":", ".")
        if wanted not in keys:
            raise InputError(
                f"{self.name} has no class {name!r}. Its classes are {', '.join(self.classes)}.",
                "target",
            )
        return keys.index(wanted)

    def in_words(self) -> list[str]:
        lines = [self.settings.note] if self.settings.note else []
        lines += [f"{phrase(rule)} means {phrase(rule, True)}." for rule in self.defined.values()]
        for index, name in enumerate(self.classes[:-1]):
            ways = [phrase(rule) for own, rule in self.routes if own == index]
            lines.append(f"{name}: {'; or '.join(ways)}.")
        lines.append(f"Otherwise: {self.classes[-1]}. The first class whose rule is met applies.")
        lines += [f"If {phrase(rule)}, the best is {self.classes[k]}." for k, rule in self.vetoes]
        return lines + [why for why, _ in self.limits] + self.marking.in_words()


SchemeSource: TypeAlias = Scheme | FileSource


def sentence(rule: Rule) -> str:
    text = phrase(rule)
    return f"{text[0].upper()}{text[1:]}."


@blaming("scheme")
def load_scheme(source: SchemeSource) -> Scheme:
    """Read a degree's rules once, to pass to many forecasts.

    Parameters
    ----------
    source : a name or a path
        A bundled scheme, or a TOML file.

    Examples
    --------
    >>> from collegium import grades
    >>> grades.load_scheme("oxford-ppe").classes[0]
    'First'
    """
    if isinstance(source, Scheme):
        return source
    if isinstance(source, str | os.PathLike):
        source = BUNDLED.get(str(source).casefold(), source)
        if not Path(source).expanduser().exists():
            raise InputError(
                f"There is no scheme or file {str(source)!r}.{nearest(str(source), BUNDLED)} "
                f"The bundled schemes are {', '.join(BUNDLED)}."
            )
    file = open_file(source, wanted="a scheme, its name or its path")
    return parse_scheme(file.text, file.name, file.path)


def parse_scheme(text: str, name: str = "the scheme", path: Path | None = None) -> Scheme:
    if len(text) > MOST_CHARACTERS:
        raise LimitError(f"{name} is over the limit of {MOST_CHARACTERS:,} characters.")
    try:
        settings = _scaled(read_settings(text, _File, [_Class, _Veto, _Limit, _Prior]))
        marking = _marking(settings)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    classes = [*(one.name for one in settings.classes), settings.otherwise]
    if len(set(map(cells.key, classes))) < len(classes):
        raise InputError(f"{name}: two classes have one name. List alternatives in one `when`.")

    defined: dict[str, Rule] = {}

    def parse(place: str, text: str, condition: bool = True) -> Rule:
        try:
            rule = parsing.parse(text, defined)
            if condition and rule.kind != TRUTH:
                raise InputError(f"it is {rule.kind}, where a condition is needed.")
            return rule
        except InputError as error:
            raise type(error)(f"{name}, {place}, {words.quote(text)}: {error}") from None

    for label, formula in settings.define.items():
        defined[label] = parse(f"define {label}", formula, False)._replace(label=label)
    routes = [
        (index, parse(f"class {one.name}", when))
        for index, one in enumerate(settings.classes)
        for when in ([one.when] if isinstance(one.when, str) else one.when)
    ]
    limits = [(one.why, parse("limit", one.rule)) for one in settings.limit]
    if any(rule.needs_marks for _, rule in limits):
        raise InputError(f"{name}: a limit is about papers and credits. For marks, use a veto.")
    if settings.papers:
        exactly = f"Take exactly {words.count(settings.papers, 'paper')}."
        limits.insert(0, (exactly, parse("papers", f"count(marks) == {settings.papers}")))
    if settings.credits:
        whole = f"The degree has at least {settings.credits:g} credits."
        limits.insert(0, (whole, parse("credits", f"credits(marks) >= {settings.credits}")))
    limits = [(why or f"The scheme requires that {phrase(rule)}.", rule) for why, rule in limits]
    labels = settings.name or name, settings, classes, defined, marking, path
    scheme = Scheme(len(classes), routes, [], limits, text, *labels)
    scheme.vetoes.extend(
        (scheme.find_class(one.at_best), parse("veto", one.when)) for one in settings.veto
    )
    return scheme


def _scaled(settings: _File) -> _File:
    """Letters set the scale, unless the file does. Their means need fine steps."""
    if points := list(settings.letters.values()):
        usual = {"scale": (min(points), max(points)), "step": 0.01 if np.ptp(points) <= 20 else 0.1}
        given = settings.model_fields_set
        if "scale" not in given or settings.scale == usual["scale"]:
            return settings.model_copy(update={k: usual[k] for k in usual.keys() - given})
    return settings


def _marking(settings: _File) -> Marking:
    (low, high), step = settings.scale, settings.step
    steps = (np.array([high, *settings.letters.values()]) - low) / step
    if not 2 <= steps[0] <= MOST_STEPS or abs(steps[0] - round(steps[0])) > 1e-6:
        raise InputError(f"the scale must rise by 2 to {MOST_STEPS:,} whole steps.")
    if (np.abs(steps - steps.round()) > 1e-6).any() or steps.min() < 0 or steps.max() > steps[0]:
        raise InputError(f"each letter must be from {low:g} to {high:g}, in steps of {step:g}.")
    # Of two letters with the same points, the one listed nearer the best is the better.
    listed = list(settings.letters.items())
    listed = listed[::-1] if listed and listed[0][1] > listed[-1][1] else listed
    letters = dict(sorted(listed, key=lambda letter: letter[1]))
    points = tuple(letters.values())
    scale = Scale(low, high, step, points if {low, high} <= set(points) else ())
    if len(set(scale.marks)) < 3:
        raise InputError("the letters need at least three different points.")
    prior = settings.prior.on(scale)
    if not low < prior.mean < high or prior.sd > scale.sd_range(np.array(prior.mean))[1]:
        raise InputError("the prior's mean and sd must be possible on the scale.")
    marking = Marking(scale, letters, {}, {}, None, None, settings.pass_mark)
    return marking.amended(settings.codes, settings.levels, settings.resits, settings.resit_cap)
