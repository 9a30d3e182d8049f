"""Where the two pipelines meet: an edition's concepts in a collection's reports."""
