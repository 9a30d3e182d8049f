"""Learn what medical words mean from a thesaurus and from text."""
