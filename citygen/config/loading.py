"""From whatever the user gave as a config to a checked `Config`."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from citygen.config.document import Document, read_yaml
from citygen.config.models import Config
from citygen.config.validation import validate
from citygen.errors import InputError

ConfigLike = str | PathLike[str] | Mapping[str, Any] | Config | None

DEFAULT = Path(__file__).with_name("default.yaml")
DEFAULT_DOCUMENT = Document("the default config")


def load_config(given: ConfigLike, more_faults: Callable[[Any, Document], list[str]] | None = None) -> Config:
    """`more_faults` looks over a config that has failed, so that one run reports all that is wrong."""
    if isinstance(given, Config):
        return given
    if given is None:
        content, document = read_yaml(DEFAULT)[0], DEFAULT_DOCUMENT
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
    return config._document is DEFAULT_DOCUMENT
