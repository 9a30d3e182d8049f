description: A linear ranker over tf-idf and word vectors, made for a few dozen labels.
method: linear
