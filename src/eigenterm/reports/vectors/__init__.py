"""From reports to vectors: tokens, co-occurrence, association and the latent space."""
