"""When the nightly retrain starts."""

from datetime import UTC, datetime, time, timedelta, tzinfo

from apscheduler.triggers.base import BaseTrigger


class Nightly(BaseTrigger):  # type: ignore[misc]
    """Fires once on each date. A cron trigger fires twice at a time that comes twice, as when clocks go back."""

    def __init__(self, at: time, zone: tzinfo) -> None:
        self._at, self._zone = at, zone

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        after = (previous_fire_time or now).astimezone(UTC)
        dates = (after.astimezone(self._zone).date() + timedelta(days=days) for days in range(3))
        starts = (datetime.combine(date, self._at, self._zone).astimezone(UTC) for date in dates)
        return next(start for start in starts if start > after)
