"""How an option is declared and checked, and how a group of options becomes the signature of a public function."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from functools import wraps
from numbers import Integral, Real
from typing import Any, ClassVar, Self, cast

from rulegen.errors import Mention, OptionError, did_you_mean
from rulegen.parallel import threads


@dataclass(frozen=True)
class Declaration:
    """What an option takes. `least` makes it a whole number, and `within` a number that passes a test."""

    help: str
    metavar: str | None = None
    choices: Sequence[str] = ()
    synonyms: Mapping[str, str] = field(default_factory=dict)
    least: int | None = None
    within: tuple[Callable[[Any], bool], str] | None = None
    repeats: bool = False

    def checked(self, name: str, value: Any, default: object) -> Any:
        """Return a value in its usual form, or raise an error that says what the option takes."""
        if self.repeats:
            is_one = isinstance(value, str) or not isinstance(value, Iterable | None)
            return (
                value if isinstance(value, Mapping) else (value,) if is_one else tuple(() if value is None else value)
            )
        if value is None and default is None:
            return None
        value = self.synonyms.get(value, value) if isinstance(value, str) else value
        if self.choices and value not in self.choices:
            hint = did_you_mean(str(value), self.choices)
            raise OptionError(f'{Mention(name)} must be one of {", ".join(self.choices)}, not "{value}".{hint}')
        wanted = None
        if self.least is not None and not (isinstance(value, Integral) and int(value) >= self.least):
            wanted = f"a whole number, {self.least} or more"
        elif self.within and not (isinstance(value, Real) and self.within[0](value)):
            wanted = self.within[1]
        elif default is False and value not in (True, False):
            wanted = "True or False"
        if wanted:
            raise OptionError(f"{Mention(name)} must be {wanted}; it is {value!r}.")
        return value


def declared(default: Any, help: str, metavar: str | None = None, **takes: Any) -> Any:
    return field(default=default, metadata={Declaration: Declaration(help, metavar, **takes)})


class Checked:
    """A dataclass of options. Each group of options adds its own checks to those of the groups that it extends."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __post_init__(self) -> None:
        for name, default, declaration in declarations(type(self)):
            setattr(self, name, declaration.checked(name, getattr(self, name), default))

    @classmethod
    def among(cls, other: Checked, **changes: Any) -> Self:
        """Return the options of this group that `other` has too."""
        shared = {each.name for each in fields(cls)} & {each.name for each in fields(other)}
        return cls(**{name: getattr(other, name) for name in shared} | changes)


def declarations(group: type[Checked]) -> Iterator[tuple[str, Any, Declaration]]:
    """Yield the name, default and declaration of each option in a group."""
    return ((each.name, each.default, each.metadata[Declaration]) for each in fields(group) if each.metadata)


def taking[**P, Group: Checked, R](arguments: Callable[P, Group]) -> Callable[[Callable[[Group], R]], Callable[P, R]]:
    """Make a public function whose parameters, for editors and `help` too, are the fields of a dataclass.

    The function gets them checked, as one object, and runs on as many threads as they allow.
    """

    def publish(function: Callable[[Group], R]) -> Callable[P, R]:
        signature = inspect.signature(arguments).replace(return_annotation=function.__annotations__["return"])

        @wraps(function)
        def public(*args: P.args, **keywords: P.kwargs) -> R:
            for name in sorted(keywords.keys() - signature.parameters.keys()):
                hint = did_you_mean(name, signature.parameters)
                raise OptionError(f'{function.__name__} has no option "{name}".{hint}')
            given = arguments(*args, **keywords)
            with threads(getattr(given, "threads", None)):
                return function(given)

        described = "".join(f"\n{name}: {about.help}" for name, _, about in declarations(cast(Any, arguments)))
        public.__doc__ = f"{inspect.getdoc(function)}\n{described}"
        public.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
        public.__annotations__["return"] = signature.return_annotation
        cast(Any, public).__signature__ = signature
        return public

    return publish
