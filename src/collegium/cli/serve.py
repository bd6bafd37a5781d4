"""`collegium serve`"""

from typing import Annotated

from cyclopts import Group, Parameter

from collegium.cli.common import TableFlags

SITE, DEGREE = Group("Site", sort_key=0), Group("The calculator's degree", sort_key=1)
PLAIN = TableFlags()

Text = Annotated[str | None, Parameter(group=DEGREE)]
Number = Annotated[float | None, Parameter(group=DEGREE)]


def serve(
    *,
    port: Annotated[int, Parameter(group=SITE)] = 8420,
    host: Annotated[str, Parameter(group=SITE)] = "127.0.0.1",
    public: Annotated[bool, Parameter(group=SITE)] = False,
    papers: Text = None,
    scheme: Text = None,
    take: Annotated[tuple[str, ...], Parameter(group=DEGREE)] = (),
    correlation: Number = None,
    correlation_error: Number = None,
    subject_correlation: Number = None,
    continuous: Annotated[bool, Parameter(group=DEGREE)] = False,
    reading: TableFlags = PLAIN,
) -> None:
    """Start the web app: a live degree calculator, and every analysis without a terminal.

    Parameters
    ----------
    port
        8420 by default. 0 takes any that is free.
    host
        The address to listen on. Any but loopback needs --public.
    public
        Serve only the calculator, with no uploads.
    papers
        A table of papers. By default, a made-up degree.
    scheme
        A TOML file of rules, or a bundled scheme: see `grades rules`.
    take
        A paper to start with. Repeatable. By default, the most taken.
    correlation
        The correlation between a student's marks, if the scheme has none.
    correlation_error
        Its standard error.
    subject_correlation
        A higher correlation between papers of one subject.
    continuous
        Marks are not rounded to whole numbers.
    """
    from collegium import web

    calculator = web.Calculator.of_files(
        papers,
        scheme,
        take,
        vars(reading),
        correlation=correlation,
        correlation_error=correlation_error,
        subject_correlation=subject_correlation,
        continuous=continuous,
    )
    web.serve(calculator, host=host, port=port, public=public)
