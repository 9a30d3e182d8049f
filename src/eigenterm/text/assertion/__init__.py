"""Whether a finding is denied, in doubt, past, conditional or someone else's, for `link` and `annotate`.

The method follows NegEx (Chapman and others, 2001) and ConText (Harkema and others, 2009): a cue marks the
findings in its scope. `cues` lists them, `scopes` reads running text, and `phrases` reads a short phrase.
"""
