import pytest

RATIOS = []


@pytest.fixture
def ratios():
    return RATIOS


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("ratios and sizes")
    for line in RATIOS:
        terminalreporter.write_line(line)
