"""Downloads from NLM, NCBI and FDA: the only code that reaches the network."""
