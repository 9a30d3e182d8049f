"""medspaCy's ConText and section detector on marked findings. It runs in the peer's own environment."""

import json
import sys

import medspacy
from loguru import logger
from spacy.tokens import Span

logger.remove()  # its sentence splitter logs every token
nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush"])
context = nlp.add_pipe("medspacy_context")
sections = nlp.add_pipe("medspacy_sectionizer")
answers = []
for sentence, start, end in json.load(sys.stdin):
    with nlp.select_pipes(disable=["medspacy_context", "medspacy_sectionizer"]):
        doc = nlp(sentence)
    place = doc.char_span(start, end, alignment_mode="expand")
    doc.ents = [Span(doc, place.start, place.end, "FINDING")]
    found = sections(context(doc)).ents[0]._
    answers.append(
        {
            "negated": found.is_negated,
            "historical": found.is_historical,
            "hypothetical": found.is_hypothetical,
            "other_person": found.is_family,
        }
    )
print(json.dumps(answers))
