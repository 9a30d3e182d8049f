"""The rules of coding to ICD-10-CM, which `link` and `annotate` apply to the concepts that they find."""
