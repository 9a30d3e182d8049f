import gzip

import pytest

from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger
from eigenterm.sources.corpora import read_corpus
from eigenterm.sources.specialist import read_lexicon

GIGAWORD = """<DOC id="XYZ_ENG_20010101.0001" type="story" >
<HEADLINE>
Pumps
</HEADLINE>
<TEXT>
<P>
Pumps &amp; tubes
cost < $5 at B&Q.
</P>
<P>
They leak.
</P>
</TEXT>
</DOC>
<DOC id="XYZ_ENG_20010101.0002" type="advis" >
<TEXT>
Editors: hold this.
</TEXT>
</DOC>
"""
PUBMED = """<?xml version="1.0"?>
<!DOCTYPE PubmedArticleSet SYSTEM "{dtd}" [<!ENTITY outside SYSTEM "{outside}">]>
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID>1</PMID><Article>
  <ArticleTitle>On <i>E. coli</i>.</ArticleTitle>
  <Abstract><AbstractText>It grows&outside;
  fast.</AbstractText><AbstractText>Très vite.</AbstractText></Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><Article><ArticleTitle>No abstract.</ArticleTitle></Article></MedlineCitation>
</PubmedArticle>
<DeleteCitation><PMID>3</PMID></DeleteCitation>
</PubmedArticleSet>"""


def documents(path, ledger=None):
    return b"".join(read_corpus([path], ledger)).decode().splitlines()


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("cp1252", "\r\n"), ("utf-16", "\n"), ("utf-8", "\r")]
)
def test_plain_text(tmp_path, encoding, end):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(f"Sjögren one{end}two".encode(encoding)))
    (tmp_path / "README").write_text("About this corpus")
    assert b"".join(read_corpus([tmp_path])).decode() == "Sjögren one\ntwo\n"


def test_gigaword_keeps_the_text_of_stories(tmp_path):
    (tmp_path / "xyz_eng_200101").write_text(GIGAWORD)
    ledger = Ledger()
    assert documents(tmp_path, ledger) == ["Pumps & tubes cost < $5 at B&Q. They leak."]
    assert (ledger.total("kept"), ledger.total("filtered_out")) == (1, 1)


def test_pubmed_reads_neither_its_dtd_nor_an_outside_entity(tmp_path):
    outside, dtd = tmp_path / "outside.txt", tmp_path / "broken.dtd"
    outside.write_text("private")
    dtd.write_text("<!not a DTD")
    (tmp_path / "p.xml").write_text(PUBMED.format(dtd=dtd.as_uri(), outside=outside.as_uri()))
    assert documents(tmp_path / "p.xml") == ["On E. coli. It grows fast. Très vite.", "No abstract."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GIGAWORD[:-20], "cut short"),
        (PUBMED[:-90], "cut short"),
        ("\n", "no text"),
        ("<?xml?><a/>", "not plain"),
    ],
)
def test_a_bad_corpus_is_refused(tmp_path, content, message):
    (tmp_path / "corpus").write_text(content)
    with pytest.raises(UserError, match=message):
        documents(tmp_path / "corpus")


def test_specialist_pairs_run_from_form_to_base(tmp_path):
    (tmp_path / "LRAGR").write_text("E1|ischæmias|noun|count(thr_plur)|ischæmia|ischemia|\n")
    (tmp_path / "LRSPL").write_text("E2|tumour|tumor|\n")
    (tmp_path / "LRNOM.gz").write_bytes(gzip.compress(b"E3|occlusion|noun|E4|occlude|verb|\n"))
    lexicon = read_lexicon([tmp_path])
    assert lexicon.inflections == [("ischæmias", "ischemia")]
    assert lexicon.spellings == [("tumour", "tumor")]
    assert lexicon.nominalisations == [("occlude", "occlusion")]


def test_a_stray_byte_far_into_a_file_does_not_reach_the_counter(tmp_path):
    (tmp_path / "a.txt").write_bytes("é\n".encode() * 100_000 + b"bad \xff byte\n")
    ledger = Ledger()
    assert documents(tmp_path, ledger)[-1] == "bad \ufffd byte"
    assert ledger.total("kept") == 100_001
