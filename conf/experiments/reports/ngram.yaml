description: The Chicago report's language models. Ranks by the likelihood ratio of two trigram models.
extends: tf
method: ngram
language_model: {order: 3}
