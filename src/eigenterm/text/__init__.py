"""Pure text functions: tokenisers, word forms, word lists, abbreviations and assertion."""
