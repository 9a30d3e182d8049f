"""A brief as one HTML file, which loads nothing and runs no script."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from eigenterm.reports.brief.monthly import Brief

TEMPLATES = PackageLoader("eigenterm.reports.brief", ".")


def as_html(brief: Brief) -> str:
    templates = Environment(loader=TEMPLATES, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return templates.get_template("document.html").render(brief=brief)
