"""Language models of a collection's reports and of its subsets."""
