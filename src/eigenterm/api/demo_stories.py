"""The sentences that the demo's reports are made of. Every maker, device and event here is invented.

`(a|b)` stands for a choice, and `{slot}` for an entry of SLOTS.
"""
# ruff: noqa: E501

from dataclasses import dataclass


@dataclass(frozen=True)
class Story:
    problem: str  # FDA's wording for this kind of device problem
    weight: int
    harm: float  # the chance that the patient is harmed
    events: tuple[str, ...]
    details: tuple[str, ...]
    findings: tuple[str, ...]
    conditions: tuple[str, ...] = ("hypotension", "dehydration", "hyperglycemia")


DEVICES = (
    ("EXAMPLE FLOW 200", "EXAMPLE MEDICAL A"),
    ("EXAMPLE FLOW 400 DUAL", "EXAMPLE MEDICAL A"),
    ("SAMPLE VOLUMETRIC PUMP", "EXAMPLE MEDICAL B"),
    ("SAMPLE SYRINGE MODULE", "EXAMPLE MEDICAL B"),
    ("DEMO AMBULATORY PUMP", "EXAMPLE MEDICAL C"),
)

SLOTS = {
    "reporter": "the (nurse|customer|user facility|pharmacist|biomedical engineer|caregiver)",
    "pump": "the (pump|device|infusion pump|unit)",
    "patient": "the (patient|pt)",
    "drug": "(heparin|insulin|morphine|fentanyl|norepinephrine|vancomycin|saline|potassium chloride|propofol"
    "|parenteral nutrition|chemotherapy|dopamine)",
    "ward": "(the intensive care unit|the icu|the emergency department|the oncology ward|surgery|home care)",
    "rate": "(2|5|12|25|40|75|100|125) ml/hr",
    "history": "(diabetes mellitus|congestive heart failure|pneumonia|breast cancer|atrial fibrillation|asthma"
    "|chronic kidney disease|hypertension|epilepsy|leukemia|crohn disease|myocardial infarction)",
}

OPENINGS = (
    "it was reported that",
    "{reporter} (reported|stated|alleged) that",
    "on (b)(6), during an infusion of {drug} in {ward},",
    "while {patient} was receiving {drug} at {rate},",
    "according to {reporter},",
)
BENCH_OPENINGS = (
    "during (preventive maintenance|incoming inspection|routine testing|cleaning),",
    "{reporter} (reported|noted) that before use",
)
HISTORIES = ("{patient} (has a history of|was being treated for|was admitted with) {history}.",)
HARMS = (
    "{patient} (developed|experienced|suffered|was diagnosed with) {condition} and (required treatment"
    "|was transferred to intensive care|was hospitalized|needed medical intervention).",
    "as a result, {patient} had {condition}. (the physician was called|the rapid response team attended).",
)
DEATHS = ("(resuscitation was unsuccessful and|despite treatment,) {patient} (died|expired) on (b)(6).",)
NO_HARMS = (
    "(there was no|no report of) (patient|pt) (injury|harm)( or medical intervention|).",
    "{patient} (showed no signs of|did not develop|had no evidence of) {condition}.",
    "{patient} denied (chest pain|headache|dyspnea), and {condition} was ruled out.",
    "(therapy|the infusion) was (continued|completed) on another pump without (incident|consequence).",
)
NO_PATIENTS = ("there was no patient involvement.", "{pump} was (removed from service|sent for repair).")
NOT_RETURNED = (
    "{pump} (was not|has not been) returned for (evaluation|analysis), so the cause could not be determined.",
    "the investigation is (ongoing|in progress). a follow-up report will be (submitted|filed).",
)

STORIES = (
    Story(
        "Air/Gas in Device", 9, 0.5,
        ("(air|a large air bubble|a column of air) was (seen|found) in the (line|tubing) below {pump}, which (did not|failed to) alarm.",
         "{pump} kept (running|pumping) after the bag emptied and air (reached|moved toward) {patient}.",
         "the air in line (detector|sensor) missed (several bubbles|about 10 cm of air)."),
        ("the line was clamped and the air was aspirated.", "the set had been primed as instructed."),
        ("the ultrasonic air sensor was (out of calibration|contaminated with dried fluid).",),
        ("air embolism", "stroke", "respiratory failure", "cardiac arrest"),
    ),
    Story(
        "False Alarm", 10, 0.03,
        ("{pump} (repeatedly|constantly) alarmed air in line although no air was (visible|present).",
         "nuisance (upstream occlusion|air) alarms interrupted the infusion."),
        ("reloading the set did not clear the alarm.", "the tubing was checked and was free of kinks."),
        ("the sensor threshold had drifted and was recalibrated.", "the alarm could not be reproduced."),
    ),
    Story(
        "Obstruction of Flow", 12, 0.25,
        ("{pump} (did not detect|gave no alarm for) (a downstream|an upstream) occlusion.",
         "the tubing was (kinked|clamped|blocked) and no {drug} was delivered, yet {pump} appeared to run.",
         "{pump} alarmed occlusion (late|after two hours), and the dose was delayed."),
        ("the bag was still full at the end of the shift.", "a bolus was released when the line was opened."),
        ("the (pressure|force) sensor (failed testing|was damaged) and was replaced.",),
        ("hypotension", "thrombosis", "diabetic ketoacidosis", "pulmonary embolism"),
    ),
    Story(
        "Excess Flow or Over-Infusion", 10, 0.6,
        ("{pump} (over-infused|delivered too much) {drug}.",
         "a bag meant to last (8|12|24) hours was empty after (20|45|90) minutes.",
         "(free flow|unregulated flow) of {drug} occurred (with the door closed|while {pump} was paused)."),
        ("the programmed rate of {rate} was confirmed by a second nurse.", "the overdose was noticed at handover."),
        ("the (platen hinge|anti-free-flow clamp) was (cracked|worn), which allowed excess flow.",),
        ("hypoglycemia", "respiratory failure", "pulmonary edema", "cardiac arrest", "acute kidney failure"),
    ),
    Story(
        "Insufficient Flow or Under Infusion", 7, 0.2,
        ("{pump} (under-infused|ran slower than programmed).",
         "(half|a third) of the {drug} remained in the bag when {pump} showed infusion complete."),
        ("the remaining volume was given by gravity.", "the rate was set to {rate}."),
        ("flow accuracy was below specification because of (worn pumping fingers|a slipping motor).",),
    ),
    Story(
        "Battery Problem", 15, 0.08,
        ("the battery (would not hold a charge|was swollen|drained within minutes).",
         "{pump} (shut down|powered off) without a low battery warning (during transport|when unplugged)."),
        ("it had been charging overnight.", "it restarted on mains power."),
        ("the battery (pack|module) was past its service life.", "the charging (circuit|contact) was corroded."),
    ),
    Story(
        "Key or Button Unresponsive/not Working", 13, 0.02,
        ("the (start|stop|power|arrow) (key|button) (was stuck|did not respond|worked intermittently).",
         "the keypad (was unresponsive|registered one press twice)."),
        ("a rate could not be entered.", "the key had to be pressed several times."),
        ("fluid ingress had damaged the keypad (membrane|flex cable), and the front panel was replaced.",),
    ),
    Story(
        "Application Program Problem", 9, 0.08,
        ("{pump} (displayed|stopped with) (system error|error code) (105|322|810|4410).",
         "the (screen|display) (froze|went blank) after a (software|drug library) update."),
        ("cycling the power cleared the message.", "the settings were lost."),
        ("the event log confirmed the error, and the (software was reloaded|main board was replaced).",),
    ),
    Story(
        "Crack", 15, 0.0,
        ("the (housing|rear case|handle|pole clamp|door cover) was (cracked|scratched|chipped|discolored).",
         "the (label|serial number plate) was (peeling|faded)."),
        ("the damage was cosmetic.", "{pump} may have been dropped."),
        ("visual inspection confirmed damage from (impact|cleaning agents). the part was replaced.",),
    ),
)  # fmt: skip

RISING = Story(
    "Overheating of Device", 0, 0.3,
    ("the (power adapter|charger|charging dock) of {pump} overheated and (smoked|gave off smoke|began to melt).",
     "(staff|a visitor) saw smoke from the (power adapter|charger), which had (overheated|melted and overheated)."),
    ("{pump} was unplugged at once.", "the adapter was from a new lot.", "the wall outlet tested normal."),
    ("(examination|testing) found a failed capacitor in the adapter.",),
    ("a skin burn", "cough"),
)  # fmt: skip
