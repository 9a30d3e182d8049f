"""Pure text functions: tokens, canonical forms, abbreviations and negation."""
