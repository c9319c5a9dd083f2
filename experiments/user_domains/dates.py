"""Calendar arithmetic and the formatting of dates."""

import calendar
import random
from collections.abc import Callable
from datetime import date, timedelta
from typing import TypeVar

from drawing import suite

from ecsynth import Domain

A = TypeVar("A")


def later(d: date, days: int) -> date:
    return d + timedelta(days)


def earlier(d: date, days: int) -> date:
    return d - timedelta(days)


def between(start: date, end: date) -> int:
    return (end - start).days


def make(year: int, month: int, day: int) -> date:
    return date(year, month, day)


def year(d: date) -> int:
    return d.year


def month(d: date) -> int:
    return d.month


def day(d: date) -> int:
    return d.day


def weekday(d: date) -> int:
    return d.weekday()


def month_length(d: date) -> int:
    return calendar.monthrange(d.year, d.month)[1]


def month_name(d: date) -> str:
    return d.strftime("%B")


def day_name(d: date) -> str:
    return d.strftime("%A")


def digits(n: int) -> str:
    return str(n)


def padded(n: int) -> str:
    return f"{n:02}"


def short(text: str) -> str:
    return text[:3]


def join(left: str, right: str) -> str:
    return left + right


def plus(m: int, n: int) -> int:
    return m + n


def minus(m: int, n: int) -> int:
    return m - n


def less(m: int, n: int) -> bool:
    return m < n


def before(d: date, e: date) -> bool:
    return d < e


def weekend(d: date) -> bool:
    return d.weekday() > 4


def when(test: bool, yes: Callable[[], A], no: Callable[[], A]) -> A:
    return yes() if test else no()


FUNCTIONS = {
    "tomorrow": lambda d: later(d, 1),
    "short month": lambda d: f"{d:%b}",
    "yesterday's name": lambda d: f"{earlier(d, 1):%A}",
    "this Monday": lambda d: earlier(d, d.weekday()),
    "a fortnight on": lambda d: later(d, 14),
    "days left in the month": lambda d: month_length(d) - d.day,
    "new year's day": lambda d: date(d.year, 1, 1),
    "first of the month": lambda d: d.replace(day=1),
    "next Monday": lambda d: later(d, 7 - d.weekday()),
    "end of the month": lambda d: d.replace(day=month_length(d)),
    "month and year": lambda d: f"{d:%B %Y}",
    "day of the year": lambda d: d.timetuple().tm_yday,
    "a year on": lambda d: d.replace(year=d.year + 1),
    "day/month": lambda d: f"{d:%d/%m}",
    "last month's name": lambda d: f"{earlier(d, d.day):%B}",
    "first of next month": lambda d: later(d, month_length(d) - d.day + 1),
    "next working day": lambda d: later(d, 7 - d.weekday()) if weekend(d) else d,
    "name or rest": lambda d: "-" if weekend(d) else f"{d:%a}",
    "school year": lambda d: d.year if d.month > 7 else d.year - 1,
    "compact": lambda d: f"{d:%Y%m%d}",
    "ISO": lambda d: d.isoformat(),
    "American": lambda d: f"{d.month}/{d.day}/{d.year}",
    "letter heading": lambda d: f"{d:%B} {d.day}, {d.year}",
    "diary": lambda d: f"{d:%a}, {d.day} {d:%b}",
    "season": lambda d: f"{d.year}/{d.year + 1}",
    "nights and days": lambda d, e: (e - d).days + 1,
    "the later": lambda d, e: max(d, e),
    "distance": lambda d, e: abs((e - d).days),
    "as far again": lambda d, e: e + (e - d),
    "months spanned": lambda d, e: f"{d:%b}-{e:%b}",
    "anniversary": lambda d, e: d.replace(year=e.year),
    "due, by name": lambda d, n: f"{later(d, n):%A} {later(d, n).day}",
    "Monday of the week due": lambda d, n: earlier(later(d, n), later(d, n).weekday()),
    "due unless a weekend": lambda d, n: d if weekend(later(d, n)) else later(d, n),
}


def some_date(generator: random.Random) -> date:
    return later(date(2015, 1, 1), generator.randrange(4000))


domain = Domain(
    "dates",
    primitives=[
        *(later, earlier, between, make, year, month, day, weekday, month_length, month_name),
        *(day_name, digits, padded, short, join, plus, minus, less, before, weekend, when),
    ],
    constants={"1": 1, "7": 7, "space": " ", "dash": "-", "slash": "/", "comma": ", "},
    **suite(FUNCTIONS, {"d": some_date, "e": some_date, "n": lambda r: r.randint(1, 60)}),
)
