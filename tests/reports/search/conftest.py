from tests.quick_builds import without_dagster  # noqa: F401
