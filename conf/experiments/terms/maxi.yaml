description: The paper's Maxi-Input (Figure 5), for the bundled MeSH, which holds diseases only.
extends: lsi
