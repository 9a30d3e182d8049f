"""`eigenterm demo`."""

import shutil
import sys

PHRASES = ["heart attack", "cancer of the kidneys", "chron's disease", "no pneumonia", "zorblimab"]
DIAGNOSES = ["pneumonia", "acute on chronic systolic CHF", "L hip fx", "history of stroke", "E119"]

NEXT = """
Try next:
  eigenterm serve                       the workbench, in your browser
  eigenterm link "type 2 diabetes"      look up a phrase
  eigenterm link "left knee pain" --edition icd10cm
  eigenterm annotate "Pt denies asthma but has hypertension."
  eigenterm label --collection demo     screen the reports in the terminal
  eigenterm ui                          lineage in Dagster, and experiments in MLflow
  eigenterm build --help                your own vocabulary and reports"""


def demo() -> None:
    """Build the bundled Mondo and ICD-10-CM and some generated reports, and show what they can do."""
    from eigenterm.api.demo import COLLECTION, EDITION, ICD_EDITION, build_demo
    from eigenterm.cli.link import link
    from eigenterm.cli.screen import rank

    build_demo()
    print("\nPhrases, linked to the Mondo disease ontology:", flush=True)
    link(PHRASES, edition=EDITION, top=1)
    print("\nDiagnoses, coded to ICD-10-CM:", flush=True)
    link(DIAGNOSES, edition=ICD_EDITION, top=1)
    print("\nGenerated infusion-pump reports (not real ones), ranked from a few labels:", flush=True)
    rank(COLLECTION, top=5)
    print(NEXT)
    if not shutil.which("eigenterm") and sys.prefix != sys.base_prefix:
        print(f"\nFirst put the command on your PATH: source {sys.prefix}/bin/activate")
