"""The reading that the match and the allocation share."""

from collections.abc import Sequence

from collegium.admissions.options import PeopleOptions, PlacingOptions
from collegium.admissions.read.applications import Applications, applications_of
from collegium.arrays import Floats, Texts
from collegium.errors import misused
from collegium.inputs import columns
from collegium.inputs.files import Source
from collegium.inputs.items import Items
from collegium.inputs.lists import read_item_table, read_mentions
from collegium.mentions import mention
from collegium.options import several
from collegium.report.people import require_enough


def read_applications(
    source: Source, options: PeopleOptions, items: Items, wanted: Sequence[str] = ()
) -> Applications:
    if options.id and options.person:
        raise misused("id", f"is not needed, since {mention('person')} says who is who.")
    mentions = read_mentions(source, options, items, wanted)
    return applications_of(mentions, options.person or options.id, options.first_row)


def read_placing(options: PlacingOptions) -> tuple[Applications, dict[str, Floats | Texts]]:
    """The applications, and the columns by which to compare people."""
    items = read_item_table(options.items, options, [options.seats])
    data = read_applications(options.lists, options, items)
    if options.describe:
        require_enough(len(data.names), "applicant", options.smallest)
    return data, columns.variables(data.owners, several(options.describe))


def how_named(data: Applications) -> list[str]:
    """For a result that shows people."""
    remedy = f" To name them, give {mention('id')}." * bool(data.owners.columns)
    return [f"People are numbered from 1, in the order of their lists.{remedy}"] * (
        not data.is_named
    )
