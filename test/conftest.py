"""Settings shared by all Python tests; pytest puts this folder on the path."""

import pytest

# These need a live MXNet; `make conformance` asks for the folder by name.
collect_ignore = ["conformance"]

pytest.register_assert_rewrite("harness")


@pytest.fixture
def measured(request):
    """A function that adds a line to the table that closes the run."""
    # A test's properties reach the summary from parallel workers too.
    return lambda text: request.node.user_properties.append(("measured", text))


def pytest_terminal_summary(terminalreporter):
    lines = [
        f"{report.head_line:<64} {text}"
        for outcome in ("passed", "failed")
        for report in terminalreporter.getreports(outcome)
        for _, text in getattr(report, "user_properties", [])
    ]
    if lines:
        terminalreporter.section("measured")
        for line in lines:
            terminalreporter.line(line)
