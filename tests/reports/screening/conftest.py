from tests.reports.small_collections import build, table, topics  # noqa: F401
