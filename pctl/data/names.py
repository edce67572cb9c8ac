"""What the usual names of columns suggest about them."""

import re
from functools import lru_cache

_PARTS = {
    "year": "year|yr|yyyy|yy|jahr",
    "month": "month|mnth|mon|mo|mm|monat",
    "day": "day|dy|dd|day of month|dom|tag",
    "hour": "hour|hr|hh|hour of day|stunde",
    "minute": "minute|min|mn",
    "second": "second|sec|ss",
    "day of week": "weekday|day of week|dayofweek|dow|wday|day name",
    "week": "week|week of year|weekofyear",
    "quarter": "quarter|qtr",
    "day of year": "day of year|dayofyear|doy|yday",
}
_TICKS = {
    1e-9: "ns|nanos|nanoseconds?",
    1e-6: "us|µs|micros|microseconds?",
    1e-3: "ms|msec|millis|milliseconds?",
    1.0: "s|secs?|seconds?",
    60.0: "mins?|minutes?",
    3600.0: "h|hrs?|hours?",
    86400.0: "days?",
    604800.0: "weeks?",
}
_UNITS = "|".join(_TICKS.values())
_STAMP = "timestamp|time stamp|datetime|date time|unixtime|unix time|epoch time|ts|date|zeitstempel"
_TIME = "time|t|step|timestep|time step|tick|epoch|zeit|elapsed|elapsed time|time (index|idx|point)"
_PERIOD = (
    "seconds?|minutes?|hours?|days?|weeks?|months?|years?|yyyymm|year ?month|period|frame|cycle"
    "|timepoint"
)
_ENTITY = (
    "entity|case|case concept name|trace|patient|subject|participant|machine|device|host|hostname"
    "|server|node|station|site|asset|unit|engine|turbine|vehicle|user|customer|session|series"
    "|sensor|store|plot|animal|run|trial|episode|country|city|ticker|symbol"
)
_EVENT = "event|activity|alarm|alert|action|concept name"
_KIND = "type|name|code|kind|class|category|label"
_ID = "id|no|nr|number|key"


@lru_cache(4096)
def words(name: str) -> str:
    """`deviceID`, `device_id` and `Device Id` all give "device id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return " ".join(re.findall(r"[^\W_]+", spaced))


def _is(name: str, pattern: str) -> bool:
    return re.fullmatch(pattern, words(name)) is not None


@lru_cache(4096)
def calendar_part(name: str) -> str | None:
    plain = words(name)
    return next((part for part, usual in _PARTS.items() if re.fullmatch(usual, plain)), None)


def time_rank(name: str) -> int:
    """3 for a name that can only mean a time, down to 0 for one that does not suggest one."""
    if _is(name, rf"((start|event|time|unix) )?({_STAMP})( utc)?( ({_UNITS}))?|(start|event) time"):
        return 3
    if _is(name, rf"({_TIME})(( in)? ({_UNITS}))?|start|.* (timestamp|at)") and name != "T":
        return 2
    return int(_is(name, _PERIOD))


def tick_seconds(name: str) -> float | None:
    """The unit that the name of a numeric time column states or, for a timestamp, implies."""
    for seconds, usual in _TICKS.items():
        if _is(name, rf"(.* )?({usual})") and len(name) > 1:
            return seconds
    return 1.0 if _is(name, ".*(timestamp|time stamp|unix ?time).*") else None


def is_date(name: str) -> bool:
    return _is(name, "(.* )?(date|datetime|datum|day)( .*)?")


def is_end(name: str) -> bool:
    return _is(name, "(.* )?(end|ended|stop|finish|finished|until|cleared|closed|birth)( .*)?")


def entity_rank(name: str) -> int:
    """The earlier a name's word in the list of entities, the higher. Any other id gets 1."""
    found = re.fullmatch(rf"({_ENTITY})( ?({_ID}|name|code))?", words(name))
    if found:
        return 1000 - _ENTITY.index(found[1])
    return int(is_id(name) and not event_rank(name))


def event_rank(name: str) -> int:
    """3 for `event_type`, 2 for `event`, 1 for a bare `type`, and otherwise 0."""
    if _is(name, rf"({_EVENT}|error|fault) ?({_KIND})"):
        return 3
    return 2 if _is(name, rf"({_EVENT})( ?id)?") else int(_is(name, f"{_KIND}|message"))


def is_id(name: str) -> bool:
    return _is(name, rf"(.* )?(id|uuid|guid)|{_ID}|index|idx|row|unnamed 0|column 1")


def is_code(name: str) -> bool:
    return _is(name, rf"(.* )?({_KIND}|id|mode|state|status|phase|group|season|shift)")
