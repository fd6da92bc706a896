"""From whatever the user gave as a config to a checked `Config`."""

from collections.abc import Callable, Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from citygen.config.document import Document, read_yaml
from citygen.config.models import DEFAULT_CONFIG, Config, Object, default_by_name
from citygen.config.validation import validate
from citygen.errors import InputError

ConfigLike = str | PathLike[str] | Mapping[str, Any] | Config | None

DEFAULT_DOCUMENT = Document("the default config")


def load_config(given: ConfigLike, more_faults: Callable[[Any, Document], list[str]] | None = None) -> Config:
    """`more_faults` looks over a config that has failed, so that one run reports all that is wrong."""
    if isinstance(given, Config):
        return given
    if given is None:
        content, document = read_yaml(DEFAULT_CONFIG)[0], DEFAULT_DOCUMENT
    elif isinstance(given, Mapping):
        content, document = dict(given), Document()
    elif isinstance(given, str | PathLike):
        content, document = read_yaml(Path(given))
    else:
        raise InputError(f"config: expected a path, a dict or a Config, not {type(given).__name__}.")
    try:
        config = validate(Config, content, document)
    except InputError as error:
        raise InputError("\n".join([str(error), *(more_faults(content, document) if more_faults else [])])) from None
    config._document = document
    return config


def is_default(config: Config) -> bool:
    """Whether its objects are the packaged ones, which name many tags in the hope of a few."""
    return config.objects == _default_objects()


@cache
def _default_objects() -> list[Object]:
    return [Object(**settings) for settings in default_by_name("default")]
