import pytest

from eigenterm.core.errors import UserError
from eigenterm.files.yaml_files import read_yaml


@pytest.mark.parametrize(
    "value", ["[" * 2000 + "]" * 2000, "2024-13-45", "!!bool perhaps"], ids=["deep", "date", "tag"]
)
def test_a_value_that_cannot_be_built_is_a_clear_error(tmp_path, value):
    (tmp_path / "a.yaml").write_text(f"a: {value}")
    with pytest.raises(UserError, match="nested too deeply, or holds an impossible value"):
        read_yaml(tmp_path / "a.yaml")


def test_a_typed_value_that_is_blank_is_named(tmp_path):
    (path := tmp_path / "a.yaml").write_text("rank: !!int\n")
    with pytest.raises(UserError, match="impossible value"):
        read_yaml(path)
