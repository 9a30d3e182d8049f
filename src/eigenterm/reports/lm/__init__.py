"""N-gram language models of reports and of plain corpora: counts, smoothing, scoring and ARPA files."""
