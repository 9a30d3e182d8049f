"""The index of an edition's names and concepts, which linking and annotation share."""
