import pytest

from eigenterm.builds.experiments import known_experiments, named_parameters, resolve
from eigenterm.core.errors import UserError
from eigenterm.files.yaml_files import read_yaml
from eigenterm.store.catalog import KINDS


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind in KINDS for name in known_experiments(kind)]
)
def test_every_shipped_experiment_is_valid_and_described(kind, name):
    assert resolve(kind, name, named_parameters(kind, name)).description


def test_a_users_file_is_laid_over_the_shipped_one_of_its_name(home):
    folder = home / "conf" / "experiments" / "terms"
    folder.mkdir(parents=True)
    (folder / "lsi-complex.yaml").write_text("lsi: {decomposition: {rank: 7}}")
    experiment = resolve("edition", "mine", {"extends": "lsi-complex", "select": {"sources": ["MSH"]}})
    assert (experiment.method, experiment.lsi.decomposition.rank, experiment.select.sources) == (
        "lsi",
        7,
        ("MSH",),
    )


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"select": {"langauges": ["ENG"]}}, "select.langauges: no such parameter"),
        ({"lsi": {"decomposition": {"rank": 7}}}, "needs `method: lsi`"),
        ({"extends": "nothing"}, "no experiment named nothing"),
    ],
)
def test_a_parameter_that_would_be_ignored_is_an_error(parameters, message):
    with pytest.raises(UserError, match=message):
        resolve("edition", "mine", parameters)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_yaml_reads_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes("description: Ménière\r\nmethod: lsi\r\n".encode(encoding))
    assert read_yaml(tmp_path / "a.yaml") == {"description": "Ménière", "method": "lsi"}


def test_broken_yaml_names_its_line(tmp_path):
    (tmp_path / "a.yaml").write_text("select:\n\tsources: [MSH]\n")
    with pytest.raises(UserError, match="line 2"):
        read_yaml(tmp_path / "a.yaml")
