"""Settings and summaries in words, from their own descriptions. A new setting needs no sentence of its own."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PureWindowsPath
from typing import Any, Literal

from wold.core import __version__
from wold.core.errors import listing
from wold.core.settings import Settings, display_name, fields

_STATISTICS = {
    "log_likelihood": "log likelihood",
    "log_marginal_likelihood": "log marginal likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "wald": "Wald statistic",
    "transformed_wald": "transformed Wald statistic",
    "j_statistic": "J statistic",
    "p_value": "p-value",
}


@dataclass(frozen=True)
class Text:
    """An `item` belongs to a list; `code` keeps its spaces; a `caution` must not be missed."""

    style: Literal["title", "subtitle", "section", "heading", "body", "item", "code", "caution"]
    text: str


@dataclass(frozen=True)
class Description:
    kind: str  # of model, in a few words
    method: Sequence[Text]
    assumptions: Sequence[Text]  # of its forecast
    series: Sequence[str]  # those that it may have read from the data
    most_variables: int | None = None  # for a report to show

    @property
    def plain_text(self) -> str:
        """The method, to paste into a paper."""
        runs = groupby([*self.method, *self.assumptions], lambda text: text.style == "body" and text)
        lines = (["- " * (text.style == "item") + text.text for text in run] for _, run in runs)
        return "\n\n".join(map("\n".join, lines)) + "\n"


def paragraph(*sentences: str) -> Text:
    return Text("body", " ".join(filter(None, sentences)))


def version_caution(summary: Mapping[str, Any]) -> Iterator[Text]:
    if (version := summary.get("version", __version__)) != __version__:
        yield Text(
            "caution",
            f"Caution. These results were saved by Wold {version}, but this describes what Wold {__version__} would "
            "do, and defaults may have changed. Run the model again to be sure that they agree.",
        )


def everything(items: Collection[object]) -> str:
    """A methods paragraph leaves no name out."""
    return listing(items, most=len(items))


def file_name(file: str) -> str:
    """Without its folders, whichever system wrote them, or the suffix of a project's copy."""
    return PureWindowsPath(file).name.removesuffix(".wold-data")


def other_settings(settings: Settings, covered: Collection[str], lead: str = "Other settings") -> str:
    """A sentence with every setting that is not at its default, and that the prose has not `covered`."""
    found = "; ".join(_changed(settings, covered))
    return f"{lead}: {found}." if found else ""


def fit_statistics(summary: Mapping[str, Any]) -> str:
    found = [
        f"the {words} is {_statistic(key, summary[key])}"
        for key, words in _STATISTICS.items()
        if isinstance(summary.get(key), int | float)
    ]
    return f"T{everything(found)[1:]}." if found else ""


def in_words(value: Any) -> str:
    if isinstance(value, Settings):
        details = "; ".join(_changed(value, ()))
        name = display_name(type(value)) if value.__struct_config__.tag_field else ""
        return " ".join(filter(None, [name, f"({details})" if details else ""])) or "as by default"
    if isinstance(value, Mapping):
        return ", ".join(f"{key} = {in_words(item)}" for key, item in value.items()) or "none"
    if isinstance(value, tuple | list):
        return ", ".join(map(in_words, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.10g}" if isinstance(value, float) else "none" if value is None else str(value)


def _changed(settings: Settings, covered: Collection[str]) -> Iterator[str]:
    for key, field in fields(type(settings)).items():
        if key == "text" and key not in covered and getattr(settings, key):
            yield "written in the study"
        elif key not in covered and (value := getattr(settings, key)) != field.default:
            title = field.meta.title or key.replace("_", " ")
            title = title[0].lower() + title[1:] if title[1:2].islower() else title
            yield f"{title}: {file_name(value) if key == 'file' else in_words(value)}"


def _statistic(key: str, value: float) -> str:
    if key == "p_value" and value < 0.001:
        return "below 0.001"
    return (f"{value:.3f}" if key == "p_value" else f"{value:,.2f}").replace("-", "−")
