from datetime import UTC

import pytest

from connectors.errors import InputError
from connectors.exports.dates import DateOrder, date_order, iso_time


@pytest.mark.parametrize(
    ("issues", "order"),
    [
        ([["01/02/2024"], ["13/02/2024"]], "dmy"),
        ([["01/02/24"], ["01/13/24"]], "mdy"),
        ([["1.2.24"]], "dmy"),
        ([["98/01/02"], ["24/01/02"]], "ymd"),
        ([["24/01/02"], ["24/01/05"], ["24/02/11"], ["24/03/17"]], "ymd"),  # not the 24th in four different years
        ([["02/01/24"], ["05/01/24"], ["11/02/24"], ["17/03/24"]], "dmy"),
        ([["24/01/20", "24/02/03"]], "ymd"),  # not updated in 2003 when created in 2020
        ([["20/01/24", "03/02/24"]], "dmy"),
        ([["2024-01-02"], ["01/Feb/24"]], None),
    ],
)
def test_a_files_dates_show_their_order(issues, order):
    assert date_order(issues) == order


@pytest.mark.parametrize(
    ("issues", "doubt"),
    [
        ([["24/01/02"], ["24/01/03"]], r"'24/01/02', could be day or year first \(2002-01-24 or 2024-01-02\)"),
        ([["13/01/2024"], ["01/13/2024"], ["01/02/2024"]], "'01/02/2024', could be day or month first"),
    ],
)
def test_dates_that_leave_their_order_open_are_refused(issues, doubt):
    with pytest.raises(InputError, match=doubt):
        date_order(issues)


def test_one_ambiguous_date_needs_an_order():
    assert iso_time("24/01/02 13:45", UTC, DateOrder.YEAR_FIRST) == "2024-01-02T13:45:00+00:00"
    with pytest.raises(InputError, match="could be day or year first"):
        iso_time("24/01/02 13:45", UTC)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("05/Okt/24 1:45 PM", "10-05"),
        ("05/Mär/24 13:45", "03-05"),
        ("05/Mrz/24 13:45", "03-05"),
        ("5. Dezember 2024 13:45", "12-05"),
        ("05/févr./24 13:45", "02-05"),
        ("05/juil./24 13:45", "07-05"),
        ("05/ene/24 1:45 p. m.", "01-05"),
        ("5 de agosto de 2024 13:45", "08-05"),
        ("05/paź/24 13:45", "10-05"),
        ("05/фев/24 13:45", "02-05"),
        ("05/十二月/24 1:45 下午", "12-05"),
        ("05/2月/24 1:45 午後", "02-05"),
        ("Di, 5 Mär 2024 13:45:00 +0000", "03-05"),
        ("2024-03-05T13:45:00Z", "03-05"),
    ],
)
def test_a_month_may_be_named_in_another_language(text, day):
    assert iso_time(text, UTC) == f"2024-{day}T13:45:00+00:00"


def test_an_abbreviation_of_two_months_is_refused():
    with pytest.raises(InputError, match="not a whole date"):
        iso_time("05/jui/24 13:45", UTC)
