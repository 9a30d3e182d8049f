"""The conventions of the tabular list's titles, undone to give names as people write them."""

import re

_OPTIONAL = re.compile(r"\s*\(([^()]*)\)")  # "Essential (primary) hypertension"
_SYNONYM = re.compile(r"\s*\[([^\[\]]*)\]")  # "Zoster [herpes zoster]"
_JOINT = re.compile(r"Presence of (?:(left|right|unspecified) )?artificial (\w+) joint(?:, (bilateral))?")
_UNSAID = (
    r"(?:site|part|organism|type|side|stage|degree|severity|cause|nature|duration|laterality|form|origin)s?"
)
_DEFAULTS = re.compile(
    rf"""
    ,?\ (?:not\ elsewhere\ classified|NOS|NEC)\b
    | ,\ (?:(?:\w+\ )?(?:unspecified|not\ specified)(?:\ [^,]*)?|uncomplicated)(?=,|$)
    | (?:\ (?:of|in|at|with))?\ unspecified\ {_UNSAID}(?=,|$)
    | \bunspecified\ {_UNSAID}\ of\b
    | ^unspecified\ {_UNSAID}$
    | ^other\ (?:and|or)\ unspecified\b
    | \bunspecified\b
    """,
    re.IGNORECASE | re.VERBOSE,
)


def tidy(text: str) -> str:
    return " ".join(text.split()).replace(" ,", ",").strip(" ,")


def without_defaults(title: str) -> str:
    """The words that say what is not known are left out: "Pneumonia, unspecified organism" is pneumonia."""
    return tidy(_DEFAULTS.sub(" ", title))


def wordings(title: str) -> list[str]:
    """The title with and without its optional words, and under its synonym in brackets."""
    plain = _SYNONYM.sub("", title)
    found = [_OPTIONAL.sub("", plain), _OPTIONAL.sub(r" \1", plain)]
    for optional in _OPTIONAL.finditer(plain):
        found.append(_OPTIONAL.sub("", f"{plain[: optional.start()]} {optional[1]}{plain[optional.end() :]}"))
    if synonym := _SYNONYM.search(title):
        text, rest = synonym[1], _OPTIONAL.sub("", title[synonym.end() :])
        abbreviates_opening = text.isupper() and text[0] == title[0]  # "Body mass index [BMI] 70 or greater"
        restates_whole = (
            " " in text and not without_defaults(rest) and not text.startswith(("any ", "except "))
        )
        if abbreviates_opening or restates_whole:
            found.append(text + rest)
    if joint := _JOINT.fullmatch(title):  # clinicians name the operation
        site = f"{joint[1] or joint[3] or ''} {joint[2]}"
        found += [
            f"{total}{site} {act}" for act in ("replacement", "arthroplasty") for total in ("", "total ")
        ]
    return list(dict.fromkeys(map(tidy, found)))
