"""Everything that citygen raises, and the wording that its messages share."""

from collections.abc import Iterable


class CitygenError(Exception):
    """A failure that the message explains. The base of every error that citygen raises."""


class InputError(CitygenError):
    """Bad usage, config or input. The command line exits with status 2."""


def missing_extra(what: str, extra: str) -> InputError:
    """The error for a feature, `what`, whose optional dependency is not installed."""
    return InputError(f'{what} needs the extra "{extra}". In the citygen checkout, run: pip install ".[{extra}]"')


def suggest(name: str, known: Iterable[str], *, listing: str = "") -> str:
    """A sentence that offers the nearest known name, else up to 20 of them after `listing`.

    >>> suggest("brik", ["brick", "glass"])
    ' Did you mean "brick"?'
    """
    from difflib import get_close_matches

    by_folded = {option.casefold(): option for option in known}
    for match in get_close_matches(name.casefold(), by_folded, n=1):
        return f' Did you mean "{by_folded[match]}"?'
    if listing and by_folded:
        return f" {listing}: {short_list(sorted(by_folded.values()), 20)}."
    return ""


def short_list(names: list[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def plural(count: int, noun: str) -> str:
    """A count with its noun: "1 tile", "1,200 tiles"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
