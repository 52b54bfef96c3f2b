"""One cell read as a date, as far as it can be without its neighbours."""

import datetime
import re
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from wold.core.data.reading.words import MONTHS, plain


class Form(Enum):
    PERIOD = auto()  # 1990Q1, Jan-90, 1994-95
    DAY = auto()  # 1990-01-31, 31 Jan 90
    WEEK = auto()  # 1990W05
    SEASON = auto()  # Q1, January: the year is elsewhere
    PAIR = auto()  # 1990:1, 1990-01: a quarter, a month or a fiscal year
    TRIPLE = auto()  # 01/02/1990: the order is open; `season` and `day` hold the first two numbers
    NUMBER = auto()  # 1990, 1990.25, 199001, 32874


class Fiscal(Enum):
    SPLIT = auto()  # 1994-95, where `year` is the first of the two
    NAMED = auto()  # FY1995


class Stamp(NamedTuple):
    form: Form
    year: int = 0  # under 100 if written with two digits
    per_year: int = 1
    season: int = 1
    day: int = 1
    fiscal: Fiscal | None = None


_CLASSES = {
    "Q": "q t k kv kw qtr qr qu quarter quartal trim trimestre kwartaal kvartal vj",
    "H": "h s half hy hj halbjahr sem semester semestre",
    "m": "m mm month 月",
    "W": "w wk week",
    "F": "fy",
    "": "st nd rd th er re e eme o of de del year yr y a x d p r f prov est 年 日 "
    "mon tue wed thu fri sat sun "
    "monday tuesday wednesday thursday friday saturday sunday",
}
_CLASS_OF = {word: letter for letter, words in _CLASSES.items() for word in words.split()}
_COUNTED = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "first": 1, "second": 2, "third": 3, "fourth": 4}
_PER_YEAR = {"Q": 4, "H": 2, "m": 12}

_ISO = re.compile(r"([12]\d{3})-(\d\d)-(\d\d)")
_LOCAL_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)T2[123]:00:00(\.0+)?Z")  # European, written in UTC
_NUMBER = re.compile(r"\d{4,8}([.,]\d+)?")
_GROUPED_YEAR = re.compile(r"[12][.,' ]\d{3}")
_CLOCK = re.compile(r"(?<=.{6}\d)[t, ]+\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?$")
_FOOTNOTE = re.compile(r"( ?(\([a-z]{1,11}\.?\)|\[[^]]*\]|\*+)| \d[/)]|jj00)+$")
_SPLIT_YEAR = re.compile(r"(?<![\d/-])([12]\d{3}) ?[-/–] ?(\d{4}|\d\d)(?![\d]|[-/.]\d)")
_RANGE = r"(?P<first>\d\d?)[.月]? ?[-–~〜] ?(?P<last>\d\d?)"
_YEAR_AND_RANGE = re.compile(
    rf"((?P<year>[12]\d{{3}}(?= ?[/.:年( ])|\d\d(?=/))[/.:年( ]+m?)?{_RANGE}[.月期)]*"
)
_RANGE_AND_YEAR = re.compile(rf"{_RANGE}[/, ]+(?P<year>[12]\d{{3}}|(?<=/)\d\d)")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


@lru_cache(maxsize=65536)
def read_stamp(text: str) -> Stamp | None:
    if iso := _ISO.fullmatch(text):
        return Stamp(Form.DAY, int(iso[1]), season=int(iso[2]), day=int(iso[3]))
    if not text or len(text) > 48:
        return None
    if _NUMBER.fullmatch(text):
        return Stamp(Form.NUMBER)
    if _GROUPED_YEAR.fullmatch(text):
        return None
    if late := _LOCAL_MIDNIGHT.fullmatch(text):
        with suppress(ValueError, OverflowError):
            return read_stamp(str(datetime.date.fromisoformat(late[1]) + datetime.timedelta(1)))
    text = _FOOTNOTE.sub("", _CLOCK.sub("", plain(re.sub("[¹²³⁴]", "", text))))
    if text.startswith(("-", "+", "−")) or re.search(r"[\t;|%$€£=&<>+]", text):
        return None
    if months := _YEAR_AND_RANGE.fullmatch(text) or _RANGE_AND_YEAR.fullmatch(text):
        return _read_range(months["year"], int(months["first"]), int(months["last"]))
    split = _SPLIT_YEAR.search(text)
    if split and int(split[2]) in (int(split[1]) + 1, (int(split[1]) + 1) % 100):
        if split[0] == text and 1 <= int(split[2]) <= 12:
            return Stamp(Form.PAIR, int(split[1]), season=int(split[2]))
        stamp = _read_tokens(text.replace(split[0], f" {split[1]} "))
        return stamp._replace(fiscal=Fiscal.SPLIT) if stamp and stamp.form is Form.PERIOD else None
    return _read_tokens(text)


def _read_range(year: str | None, first: int, last: int) -> Stamp | None:
    """Months by number, as in 2019/ 1- 3. Like Jan-Mar, a part of a year stands for its last month."""
    length = last - first + 1
    if length in (3, 6) and last in range(length, 13, length):
        return Stamp(Form.PERIOD if year else Form.SEASON, int(year or 0), 12, last)
    if year and length in (0, 12) and 1 <= last <= 12:
        return Stamp(Form.PERIOD, int(year), fiscal=None if first == 1 else Fiscal.SPLIT)
    return None


def _read_tokens(text: str) -> Stamp | None:
    """Each token gets a letter: Y a year, n one digit, N two, M a month's name, R a Roman numeral."""
    shape, numbers = "", []
    for token in _TOKEN.findall(text):
        if token.isdecimal():
            shape += {1: "n", 2: "N", 4: "Y" if token[0] in "12" else "?"}.get(len(token), "?")
            numbers.append(int(token))
        elif token in MONTHS or token in _COUNTED:
            shape += "M" if token in MONTHS else "R"
            numbers.append(MONTHS.get(token) or _COUNTED[token])
        else:
            shape += _CLASS_OF.get(token, "?")
    if "F" in shape:
        shape = re.sub("F[NY]", "Y", shape).replace("F", "")
        stamp = _interpret(shape, numbers)
        return stamp._replace(fiscal=Fiscal.NAMED) if stamp and stamp.form is Form.PERIOD else None
    if shape in ("nY", "NY") and re.search(r"\d,\d", text):  # a decimal such as 3,1990
        return None
    stamp = _interpret(shape, numbers)
    return (
        stamp if stamp is None or stamp.form not in _SEASONAL or 1 <= stamp.season <= stamp.per_year else None
    )


_SEASONAL = (Form.PERIOD, Form.SEASON)


def _interpret(shape: str, numbers: list[int]) -> Stamp | None:
    per_year = next((_PER_YEAR[letter] for letter in shape if letter in _PER_YEAR), 4)
    shape = re.sub("[QHm]", "Q", shape)
    if shape in ("NQn", "NQN", "NM"):  # 90Q1, 90-Jan
        shape = "Y" + shape[1:]
    elif shape in ("nQN", "QnN", "MN", "RN", "nMN", "NMN", "MnN", "MNN"):  # 1Q90, Jan-90, 31-Jan-90
        shape = shape[:-1] + "Y"
    match shape.replace("N", "n").replace("RQ", "nQ").replace("QR", "Qn"), numbers:
        case "Y", [year]:
            return Stamp(Form.PERIOD, year)
        case ("YQn" | "YnQ" | "YR", [year, season]) | ("QnY" | "nQY" | "RY", [season, year]):
            return Stamp(Form.PERIOD, year, per_year, season)
        case ("YM" | "YMQ" | "nM", [year, month]) | ("MY" | "MQY", [month, year]) | ("MMY", [_, month, year]):
            return Stamp(Form.PERIOD, year, 12, month)
        case "YMM", [year, first, month] if first < month:
            return Stamp(Form.PERIOD, year, 12, month)
        case (
            ("Ynn" | "YMn" | "YQnn" | "YnQn", [year, month, day])
            | ("nMY", [day, month, year])
            | ("MnY", [month, day, year])
        ):
            return Stamp(Form.DAY, year, season=month, day=day)
        case ("YWn", [year, week]) | ("WnY", [week, year]):
            return Stamp(Form.WEEK, year, season=week)
        case ("Yn", [year, season]) | ("nY", [season, year]):
            return Stamp(Form.PAIR, year, season=season)
        case "nnY" | "nnn", [first, second, year]:
            return Stamp(Form.TRIPLE, year, season=first, day=second)
        case "Qn" | "nQ" | "R", [season]:
            return Stamp(Form.SEASON, 0, per_year, season)
        case "M" | "MM", [*_, month]:
            return Stamp(Form.SEASON, 0, 12, month)
    return None
