description: The paper's Tiny-Input (Figure 3), for the bundled MeSH.
extends: lsi-complex
select:
  concept_ids:
    - D002544  # cerebral infarction
    - D002764  # cholecystitis
    - D002769  # cholelithiasis
    - D003074  # coin lesion, pulmonary
    - D003324  # coronary arteriosclerosis
    - D058186  # kidney failure, acute
    - D007683  # kidney tubular necrosis, acute
    - D008175  # lung neoplasms
    - D009203  # myocardial infarction
    - D020521  # stroke
lsi:
  decomposition: {rank: 5}
