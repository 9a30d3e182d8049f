from eigenterm.core.options import FIELDS, as_field, option, spell_options
from eigenterm.web.rendering import TEMPLATES


def test_a_page_names_only_fields_that_exist():
    spell_options(as_field)
    templates = "".join(
        TEMPLATES.loader.get_source(TEMPLATES, name)[0] for name in TEMPLATES.list_templates(["html"])
    )
    assert [name for name in FIELDS if f'"{option(name).strip("“”")}", "{name}"' not in templates] == []
    assert option("edition") == "--edition"
