description: The complex Maxi-Input, which the paper did not solve, for the bundled MeSH.
extends: lsi-complex
