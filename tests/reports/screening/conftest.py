from tests.quick_builds import without_dagster  # noqa: F401
from tests.reports.small_collections import build, table, topics  # noqa: F401
