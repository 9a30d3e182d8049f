"""The analyst's side: report vectors, language models, classifiers and screening."""
