"""Finding concepts in running text, with the default linker's index.

`spotting` proposes spans by their keys, `senses` judges them as names, `reading` settles each text's
mentions, and `annotator` is the interface.
"""
