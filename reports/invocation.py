"""The command line that repeats a run."""

import shlex
from collections.abc import Mapping
from typing import Any

from typer import Typer
from typer.main import get_command


def command_line(app: Typer, command: str, arguments: Mapping[str, Any]) -> str:
    """From the run's arguments, which after resuming hold all that the run has gathered."""
    words = ["rcls", command]
    for parameter in get_command(app).commands[command].params:  # type: ignore[attr-defined]
        value = arguments.get(parameter.name)
        if value is None or (value == parameter.default and parameter.name != "seed"):
            continue
        option = [word for word in parameter.opts[:1] if word.startswith("--")]
        for one in value if isinstance(value, list) else [value]:
            words += option if one is True else [*option, str(one)]
    return shlex.join(words)
