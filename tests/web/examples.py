"""What the shared home is built from."""

SCRIPT = "<script>window.scriptRan = true</script><img src=x onerror='window.scriptRan = true'>"
SQL = "'); DROP TABLE decisions; --"

NAMES = {
    "C1": ["heart disease"],
    "C2": ["myocardial infarction", "heart attack"],
    "C3": ["heart failure", "cardiac failure"],
    "C4": ["kidney failure", "renal failure"],
    "C5": ["common cold", "cold"],
    "C6": ["cold sensation", "cold"],
    "C7": ["hypotension", "low blood pressure"],
    "C8": ["pneumonia"],
    "C9": ["lung cancer"],
    "C10": ["skin abscess"],
    "C11": [f"markup syndrome {SCRIPT}", "markup syndrome"],
    "C12": ["air embolism"],
}
PARENTS = {"C2": "C1", "C3": "C1"}

ODD_REPORTS = {
    "markup": f"The pump 😀 showed {SCRIPT} & the patient had hypotension. No evidence of pneumonia.",
    "=1+1": f"=2+2 was shown on the display of the pump {SQL}",
    "lot-1": "A zebra clamp of the blue cassette snapped in two while the line was being primed, lot 11111.",
    "lot-2": "A zebra clamp of the blue cassette snapped in two while the line was being primed, lot 22222.",
}
