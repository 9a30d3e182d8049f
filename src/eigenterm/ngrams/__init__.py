"""N-gram language models of any corpus, and the ARPA format."""
