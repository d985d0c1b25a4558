"""Reads dates as trackers and spreadsheets write them. One that could mean two days is never guessed at."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from enum import StrEnum

from dateutil import parser

from connectors.errors import InputError
from connectors.exports.month_names import in_english

# Three numbers that do not say which is which. A date that opens with a four-digit year does.
NUMERIC_DATE = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])\.?")
SPREADSHEET_DAYS = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")
ZONE_HOURS = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
ZONES = {name: hours * 3600 for name, hours in ZONE_HOURS.items()}


class DateOrder(StrEnum):
    """The order of the numbers in a date such as 24/01/02."""

    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
    YEAR_FIRST = "ymd"


Readings = dict[DateOrder, date]


def iso_time(text: str, zone: tzinfo, order: DateOrder | None = None) -> str:
    """Rewrites a date in ISO 8601. `zone` is for one that states none, and `order` for one that is only numbers."""
    try:
        if SPREADSHEET_DAYS.fullmatch(text):
            days = float(text.replace(",", "."))
            return (datetime(1899, 12, 30, tzinfo=zone) + timedelta(seconds=round(days * 86_400))).isoformat()
        plain = in_english(_year_first(text, order))
        # Two defaults that differ show whether the text left any part of the date to them.
        parsed, again = (parser.parse(plain, default=datetime(n, n, n, tzinfo=zone), tzinfos=ZONES) for n in (4, 8))
        if parsed != again:
            raise ValueError(text)
    except ValueError, OverflowError:
        raise InputError(
            f"{text[:40]!r} is not a whole date that can be read: save dates as 2024-02-01 13:45"
        ) from None
    return parsed.isoformat()


def date_order(issues: Iterable[Sequence[str]]) -> DateOrder | None:
    """Works out how a file writes dates, from each issue's creation date followed by its later ones.

    Gives None where the order makes no difference, and refuses a file whose dates leave it open.
    """
    dated = [[(text, found) for text in dates if (found := _readings(text))] for dates in issues]
    every_date = [found for dates in dated for _, found in dates]
    orders = [order for order in DateOrder if all(order in found for found in every_date)]
    # Each sign only chooses among the orders that are left, since real exports hold the odd impossible date.
    orders = _narrow(orders, lambda order: not _reaches_the_future(order, every_date))
    orders = _narrow(orders, lambda order: not any(_runs_backwards(order, dates) for dates in dated))
    orders = _narrow(orders, lambda order: not _takes_days_for_years(order, every_date))
    for text, found in (each for dates in dated for each in dates):
        _refuse_if_ambiguous(text, {order: found[order] for order in orders or found})
    return orders[0] if orders and every_date else None


def _refuse_if_ambiguous(text: str, readings: Readings) -> None:
    if len(set(readings.values())) > 1:
        raise InputError(
            f"its dates, such as {_describe_ambiguity(text, readings)}: "
            f"pass --date-order {' or '.join(readings)}, or save them as 2024-02-01"
        )


def _readings(text: str) -> Readings:
    """Lists the days that a date of three numbers may stand for."""
    if not (found := NUMERIC_DATE.match(text)):
        return {}
    first, separator, second, third = found.groups()
    candidates = {DateOrder.DAY_FIRST: (third, second, first)}
    if separator != "." or int(second) > 12:  # no country that writes dots puts the month first
        candidates[DateOrder.MONTH_FIRST] = third, first, second
    if len(third) <= 2:
        candidates[DateOrder.YEAR_FIRST] = first, second, third
    return {order: day for order, numbers in candidates.items() if (day := _day(*numbers))}


def _day(year: str, month: str, day: str) -> date | None:
    if len(year) == 1:
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None


def _year_first(text: str, order: DateOrder | None) -> str:
    """Rewrites the numbers of "01/02/24 13:45" so that they can be read in only one way."""
    if not (found := NUMERIC_DATE.match(text)):
        return text
    readings = _readings(text)
    days = {day for each, day in readings.items() if order in (each, None)}
    if len(days) > 1:
        raise InputError(f"its date, {_describe_ambiguity(text, readings)}: save dates as 2024-02-01")
    if not days:
        raise ValueError(text)
    return days.pop().isoformat() + text[found.end() :]


def _describe_ambiguity(text: str, readings: Readings) -> str:
    parts = {DateOrder.DAY_FIRST: "day", DateOrder.MONTH_FIRST: "month", DateOrder.YEAR_FIRST: "year"}
    days = " or ".join(map(str, readings.values()))
    return f"{text[:40]!r}, could be {' or '.join(parts[order] for order in readings)} first ({days})"


def _narrow[T](items: list[T], fits: Callable[[T], bool]) -> list[T]:
    """Keeps the items that fit, or all of them if none does."""
    return list(filter(fits, items)) or items


def _reaches_the_future(order: DateOrder, dates: Collection[Readings]) -> bool:
    """Tells whether a date falls in a year that has not begun, in any time zone."""
    this_year = (datetime.now(UTC) + timedelta(days=1)).year
    return any(found[order].year > this_year for found in dates)


def _runs_backwards(order: DateOrder, dates: Sequence[tuple[str, Readings]]) -> bool:
    """Tells whether something happened to an issue before it was created."""
    days = [found[order] for _, found in dates]
    return any(day < days[0] for day in days)


def _takes_days_for_years(order: DateOrder, dates: Collection[Readings]) -> bool:
    """Tells whether issues would come from many years, yet from hardly any days of the month."""
    years, days = {found[order].year for found in dates}, {found[order].day for found in dates}
    return len(years) >= 2 * len(days) + 2
