import bz2
import gzip
import io
import lzma
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenterm.core.errors import UserError
from eigenterm.files.archives import MAX_LINE_BYTES, MAX_NESTING, bytes_file, walk
from eigenterm.files.decoding import line_blocks


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def test_folders_archives_and_compression_are_seen_through(tmp_path):
    folder = tmp_path / "drop"
    folder.mkdir()
    inner = zipped({"b.txt.bz2": bz2.compress(b"b"), "c.txt.xz": lzma.compress(b"c")})
    (folder / "a.txt.gz").write_bytes(gzip.compress(b"a"))
    (folder / "outer.ZIP").write_bytes(zipped({"in/inner.nlm": inner, "__MACOSX/._inner.nlm": b"junk"}))
    (folder / ".DS_Store").write_bytes(b"junk")
    (folder / "loop").symlink_to(folder)
    files = list(walk([folder]))
    assert [(file.name, file.head()) for file in files] == [("a.txt", b"a"), ("b.txt", b"b"), ("c.txt", b"c")]
    assert files[1].label == "drop/outer.ZIP/in/inner.nlm/b.txt.bz2"


def test_a_member_named_outside_the_archive_is_read_and_never_written(tmp_path):
    archive = tmp_path / "deep" / "a.zip"
    archive.parent.mkdir()
    archive.write_bytes(zipped({"../escaped.zip": zipped({"../../escaped.txt": b"x"})}))
    assert [file.head() for file in walk([archive])] == [b"x"]
    assert not list(tmp_path.parent.rglob("escaped*"))


def test_nesting_has_a_limit(tmp_path):
    content = b"x"
    for depth in range(MAX_NESTING + 1):
        content = zipped({"a.zip" if depth else "a.txt": content})
    (tmp_path / "a.zip").write_bytes(content)
    with pytest.raises(UserError, match="limit of 4 archives"):
        list(walk([tmp_path / "a.zip"]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", zipped({"a": b"x" * 999})[:60], "cut short"),
        ("a.zip", b"<html>Sign in</html>", "not a zip archive"),
        *((f"a.{m.__name__}", m.compress(bytes(range(256)))[:40], "cut short") for m in (gzip, bz2, lzma)),
        ("a.tar.gz", gzip.compress(b""), "Unpack"),
        ("a.gz", gzip.compress(b"x" * (MAX_LINE_BYTES + 1), 1), "limit of 16 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_and_limits_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        [list(line_blocks(file)) for file in walk([tmp_path / name])]


@given(st.lists(st.text("ab\n", max_size=12).map(str.encode), min_size=1, max_size=4), st.integers(1, 8))
def test_blocks_hold_whole_lines_wherever_the_parts_were_cut(parts, size):
    blocks = list(line_blocks(*(bytes_file("part", part) for part in parts), size=size))
    whole = b"".join(parts)
    assert all(block.endswith(b"\n") for block in blocks)
    assert b"".join(blocks) == (whole.removesuffix(b"\n") + b"\n" if whole else b"")


def test_an_archive_that_unfolds_past_the_limits_is_refused(tmp_path, monkeypatch):
    (tmp_path / "swollen.zip").write_bytes(zipped({"inner.zip": bytes(120_000_000)}))
    with pytest.raises(UserError, match="limit of 100 times"):
        list(walk([tmp_path / "swollen.zip"]))
    monkeypatch.setattr("eigenterm.files.archives.MAX_MEMBERS", 2)
    (tmp_path / "many.zip").write_bytes(zipped(dict.fromkeys("abc", b"")))
    with pytest.raises(UserError, match="limit of 2 files"):
        list(walk([tmp_path / "many.zip"]))
