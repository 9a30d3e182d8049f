from tests.terms.linking.conftest import build_edition, edition, linker  # noqa: F401
