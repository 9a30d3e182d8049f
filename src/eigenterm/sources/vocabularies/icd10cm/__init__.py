"""ICD-10-CM: the CDC's tabular list, indexes and tables, and the order and codes files of CMS."""
