import re

from benchmarks.support.workbench import follow_job


def test_an_upload_is_built_under_its_own_name_and_is_not_kept(client, home):
    system = '{"resourceType": "CodeSystem", "id": "problems", "version": "2", "content": "not-present"}'
    page = follow_job(client, client.post("/vocabularies", files={"files": ("download.json", system)}))
    assert "problems-2" in page and "does not list its concepts" in page
    client.post(re.search(r"/jobs/\d+/dismiss", page)[0])

    two = [("files", (name, "format-version: 1.2\n")) for name in ("one.obo", "two.obo")]
    assert "more than one vocabulary" in client.post("/vocabularies", files=two).text
    assert list((home / "uploads" / "vocabularies").iterdir()) == []
