def spans(dictionary, passages):
    return []
