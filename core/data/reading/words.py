"""What the words in headings tell about a column or a row."""

import re
import unicodedata
from functools import lru_cache


def plain(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))


class Words:
    """A family of headings. Case, accents and punctuation do not matter, nor does `CODE:` before a label."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def __contains__(self, heading: str) -> bool:
        return any(map(self._pattern.fullmatch, _readings(heading)))


@lru_cache(maxsize=256)
def _readings(heading: str) -> list[str]:
    parts = {heading, heading.partition(":")[0], heading.rpartition("\\")[2]}
    return [re.sub(r"[\W_]+", " ", plain(part[:200])).strip() for part in parts]


_YEAR = r"(calendar |fiscal |financial )?(years?|yr|annee|jahr|ano|anno|jaar|ar|rok|fy)"
_QUARTER = r"quarters?|qtr|trimestre|quartal|kwartaal|kvartal"
_MONTH = r"months?|mon|mth|mois|monat|mes|mese|maand"
QUARTER, MONTH = Words(_QUARTER), Words(_MONTH)
DAY = Words(r"day|jour|tag|dia|giorno|dag")
WEEK = Words(r"week|semaine|woche|semana")
TIME = Words(
    rf"({_YEAR})( ?({_QUARTER}|{_MONTH}))?|{_QUARTER}|{_MONTH}|week( ending)?|day|yyyy\w*|"
    r"(obs |observation |ref |reference |time |sas)?(dates?|periods?)( id)?|time( code)?|dateid\w*|"
    r"datetime|timestamp|datum|fecha|data|period[eo]n?|zeit(raum)?|temps|tid"
)
COUNTER = Words(r"|obs|observation|row|index|no|line|unnamed 0")
NOT_TIME = Words(r".*(update|release|vintage|realtime|publi|revis|download|start|\bend\b|base|embargo).*")
VALUE = Words(r"(obs |observation |data ?)?(value|valeur|wert|valor|valore|waarde)|values|obsvalue|v4 \d")
FLAG = Words(
    r"(.* )?(flags?|status|footnotes?|notes?|comments?|remarks?|symbol|conf|confidentiality)( .*)?|"
    r"codes|obs (?!value).*|terminated|decimals|value q"
)
IDENTIFIER = Words(
    r"(time ?)?series ?(id|code|key)|cdid|mnemonic|ticker|code|key|id|vector|unique identifier|"
    r"(variable|indicator) id"
)
DIMENSION = Words(
    r"(.* )?(id|code|key|country|geo|region|state|area|location|series|variable|indicator|sector|"
    r"industry|firm|name|item|subject|measure|ifs)"
)
PLACE = Words(r"geo|ref area|reference area|country( name)?|location")
TITLE = Words(
    r"(series |country |indicator |variable )?(title|name|label|description)( of time series)?|"
    r"libelle|titel|indicator|series|variable|country"
)
UNITS = Words(r"units?( of measure)?|unit measure|uom|einheit|unite|unidad(es)?")
MULTIPLIER = Words(r"(unit )?mult(iplier)?|scale|scalar factor|magnitude|dimension")
CODES = Words(r"transform(ation)?( codes?)?|tcodes?")
ABOUT = Words(
    r"(data )?(source|frequency|freq|type|factors|line|currency|decimals|collection month|no obs|notes?|"
    r"series type|pre ?unit|important notes|seasonal adjustment|last update\w*|stand vom)( .*)?"
)
TOTAL = Words(
    r"(.* )?(annual|totals?|average|avg|mean|sum|year|yearly|ytd|cumulative|jahr|gesamt|insgesamt|annee|"
    r"moyenne)( .*)?|(\d+ )*(m13|q05|s03|a01)"
)
NOTE = Words(r"(sources?|notes?|quelle|legend|footnotes?|last updated?|data from|data extracted)\b.*")
UNIT_TEXT = re.compile(
    r"[(\[].*[)\]]|(in )?([%$€£¥].*|(per ?cent|percentage|pct|index|mill?ions?|bill?ions?|thousands?|[bm]n|"
    r"mio|mrd|persons)\b.*|.*\d\s*=\s*100.*)",
    re.IGNORECASE,
)

_MONTH_NAMES = (
    "january janvier januar janner enero gennaio janeiro januari",
    "february fevrier februar febrero febbraio fevereiro februari",
    "march mars marz maerz mrz marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juin juni junio giugno junho",
    "july juillet juli julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october octobre oktober octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december decembre dezember diciembre dicembre dezembro",
)
MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, len(name))
    if name[:length] != "jui"
}
