import copy

from eigenterm.terms.results import LinkResult, Match, ResultBatch


def test_a_batch_of_results_is_rebuilt_whole_from_what_it_reduces_to():
    match = Match("C1", "Fever", 1.0, "pyrexia", "MSH", "D1", ("Finding",), excludes=["Excludes1: chills"])
    part = LinkResult("fever", "matched", "2026", [match], 0.9, negated=True, cues=("no",))
    result = LinkResult("no fever; x", "uncertain", parts=[part], whole=[match], read_as="fever")
    batch = [result, part, LinkResult("zzz", "no_match"), part]
    assert copy.deepcopy(ResultBatch(batch)) == batch
