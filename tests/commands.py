"""The command line, run in this process."""

import shlex

from typer.testing import CliRunner

from reports.cli import app


def rcls(command, *verbatim, status=0):
    """What a command prints, once it has ended with this status."""
    arguments = [*shlex.split(command), *map(str, verbatim)]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output
