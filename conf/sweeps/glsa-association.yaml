description: Which measure of association gives the best word vectors.
pipeline: reports
extends: glsa
metric: auc
grid:
  association.measure: [pmi, pmi_ratio, chi_squared, log_likelihood]
