"""The words that people use in tables: for blanks, and for columns and rows that are no data."""

import functools
import re
import unicodedata

_BLANK = r"(?i)(#?n[.,/]?[ade][.,]?|<na>|#nv|na[nt]|null|none|nil|missing|\\n|[-–—.,?:]{1,2})?$"
is_blank = re.compile(_BLANK).match
TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "wahr": 1.0, "falsch": 0.0}
# What a workbook's cell is made to hold when it has no value of its own.
UNCALCULATED, MERGED = "#UNCALCULATED!", "#MERGED!"

# Names of columns, as `kind_of` simplifies them. The first kind that fits is taken.
_KINDS = {
    "by": r"unique id|location",
    "issued": r"cutoff|(reference|origin|forecast|issue) date|issue time|issued( at)?|evaluated at",
    "horizon": r"horizon",
    "quantile": r"output type id|quantile",
    "output_type": r"output type",
    "model": r"model( id| name)?|method|forecaster|expert|variable",
    "value": r"value|forecast|prediction|yhat",
    "date": r"(?!.*to date)(.* )?(date|datetime|timestamp|datum|fecha)( .*)?|ds|dt|dates",
    "time": r"time|zeit|uhrzeit|time of day|(start|end|valid|target|unix) time|time stamp|epoch",
    "year": r"(iso |epi |mmwr )?year|yr|jahr|annee|ano",
    "season": r"season",
    "quarter": r"(quarter|qtr)( no| number)?|quartal",
    "month": r"(year ?)?month|monat|mois|mes",
    "week": r"(iso ?|epi ?|mmwr |year ?)?week( no| number| of year)?|wk|woche|kw|semaine",
    "day": r"day( of month| of year)?|doy|tag|jour|dia",
    "hour": r"(delivery )?hour( ending| beginning| of day)?|stunde|heure|hora",
    "short_hour": r"hr|he|hours",  # or the home team's red cards, or hours worked
    "minute": r"minute",
    "half_hour": r"half ?hour|(settlement|trading) period",
    "interval": r"(delivery )?interval",
    "count": r"(round|step|period|trial|iteration)( no| number)?|time ?step",
    "id": r"(.* )?(id|code)|id .*|index|idx|#|nr|(row|line|obs|record)( no| num| number)?"
    r"|unnamed \d+|weekday|day of week|dow|lead( time)?|fold|fips|ptid|zip|is .*|(.* )?flag",
    "bound": r".* (lo|hi) \d+( \d+)?|yhat (lower|upper)",
    "note": r"notes?|comments?|remarks?|description|status|source"
    r"|bemerkung(en)?|kommentare?|notiz(en)?|commentaires?|remarques?|comentarios?",
    "mean": r"(row )?(average|avg|mean)|mittelwert|moyenne",
    "total": r"(grand |row )?(totals?|sum)|summe|gesamt|somme",
    "other": r"(.* )?(count|error|residual|std|sd)|(n|num|(no|number) of) .*|n|h|holiday|weekend"
    r"|promo|temp(erature)?|humidity|wind speed|volume|population|lat(itude)?|lon(gitude)?",
}
_ANY_KIND = re.compile("|".join(f"(?P<{kind}>{names})" for kind, names in _KINDS.items()))
_KINDS_IF_FIRST = {"t": "count"} | dict.fromkeys(["", "n", "no", "i", "number", "key"], "id")

# Labels of rows.
TOTAL = r"(?i)^\W*(.* )?(sub-?)?(totals?|totaal|totale|sum|summe|gesamt|somme)\b"
SUMMARY = TOTAL + (
    r"|^\W*(overall )?(average|avg|mean|median|min|minimum|max|maximum|std|stdev|sd|count"
    r"|rmse|mae|mape|mse|mittelwert|moyenne)( loss| error)?\W*$"
)


@functools.lru_cache(maxsize=2**15)
def kind_of(name: str, first: bool = False) -> str | None:
    """What a column's name says that it holds, if anything. `first` is for the leftmost."""
    plain = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    words = re.findall(r"[^\W_]+|#", re.sub(r"[\u0300-\u036f]|[(\[].*[)\]]", "", plain))
    plain = " ".join(word for word in words if word not in ("utc", "gmt", "local"))
    if first and plain in _KINDS_IF_FIRST:
        return _KINDS_IF_FIRST[plain]
    found = _ANY_KIND.fullmatch(plain)
    return found.lastgroup if found else None
