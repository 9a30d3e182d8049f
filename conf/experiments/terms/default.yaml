description: Lexical evidence joined with word pairs and a latent space learned from the edition.
method: hybrid
