"""Finding concepts in running text, with the default linker's index.

`spotting` proposes spans by their keys, `dictionary` says what each can mean, `resolution` settles the
mentions of each text, and `annotator` is the interface.
"""
