"""The cues of English clinical text. A language model wrote them; `cues` explains the notation."""

from eigenterm.text.assertion.cues import CueFinder, CueKind, Reach

WORD, ITEM, LIST, CLAUSE, SECTION = Reach
ITEM_START = r"(?:^|[:,;.\n(]|\b(?:ros|and|but|is|was)) *"
ITEM_END = r" *(?:[.;,)\n]|$)"
HEADING_END = r" *(?::|-+ |\n)"
NEXT_LABEL = r" +[a-z_ ]{2,25}[:?]"  # as in "Fever: no Cough: yes"

NOT = "not|didn't|doesn't|don't|hasn't|haven't|hadn't|isn't|wasn't|aren't|weren't"
CANNOT = "cannot|can't|couldn't"
IS = "is|was|are|were"
ADVERB = r"[\w+ly|also|yet|ever]"
FEW_WORDS = r"[\S+(?:_\S+){0,4}?]"
DENIES = "denies|denied|deny|denying"
EVIDENCE = r"[(?:any_)?(?:\w+_)?(?:evidence|signs?|symptoms?|indications?|complaints?|reports?)_(?:of|for)]"
SHOW = (
    r"have|had|show|shown|see|find|give|identify|notice|describe|endorse|aware_of|complain_of|complaining_of"
    r"|(?:reveal|exhibit|develop|report|suffer|sustain|suggest)(?:ed)?|(?:demonstrate|experience|cause)d?"
    r"|result(?:ed)?_in|lead_to|(?:associated|consistent|accompanied|complicated)_(?:with|by)"
)
SEEN = "seen|found|present|detected|observed|noted|reported|identified|appreciated|visuali[sz]ed|evident"
UNDONE = "given|administered|taken|used|performed|done|required|needed|prescribed"
RELATIVE = (
    "mother|mom|mum|father|dad|parent|parents|sister|sisters|brother|brothers|sibling|siblings|son|sons"
    "|daughter|daughters|aunt|aunts|uncle|uncles|cousin|cousins|niece|nephew|grandmother|grandfather"
    "|grandparent|grandparents|grandma|grandpa|mgm|mgf|pgm|pgf|relatives|wife|husband|spouse|partner|friend"
    "|roommate|coworker"
)
TELLS = (
    "report|state|call|say|said|note|notice|found|contact|claim|allege|inform|advise|mention|brought|indicate"
)
# In "the caller said that her son had a seizure" the teller is not the patient, so the relative is.
TOLD_OF = (
    rf"\b(?:{RELATIVE}|caller|reporter|customer|consumer) (?:\w+ )?(?:{TELLS})[^.]*"
    r"|\b(?:per|by|to|from) (?:\S+ )?|\b(?:caller|reporter|customer|consumer)'s "
)

# These hold a cue and assert nothing. Listing them makes the finder pass over the cue inside.
FALSE_CUES = (
    CueKind("", WORD, rf"""
        no [\w+] (?:increase|decrease|improvement|relief|reduction|difference|effect|response|resolution)s?,
        no [\w+] changes?(?!_in_(?:vision|hearing|appetite|weight|bowel|bladder|mental|voice)), no doubt,
        {NOT} only|necessarily|otherwise|elsewhere|possible|limited_to, {NOT} [been] reported to,
        {NOT} {ADVERB} (?:help|relieve|resolve|improve|prevent|control|stop|treat|affect|reduce)\w*,
        {NOT} (?:convert|attribute)\w*,
        without difficulty|mention, with|w/ or|and without, never had such, gram_negative|gram-negative,
        history of [the] present(?:ing)? illness|complaint, history and physical, prior to, as|even if,
        hour|hours|day|days|week|weeks history|hx of, year|years|yr|yrs|month|months|day|days|week|weeks old,
        year-old|years-old|yr-old|month-old|day-old|week-old, as soon|much as possible, likely to,
        mother|father of, device|lot|complaint|event|alarm|service|natural history, old world|age,
        culture|cultures|triple|receptor|coagulase negative(?!_for)
    """),
    CueKind("", WORD, "no", followed_by=r"\.?\s*\d"),  # "lot no. 12"
    CueKind("", WORD, "clinical|patient history", followed_by=HEADING_END),  # why a scan was ordered
    CueKind("", WORD, "if any|so|not|needed|necessary|possible", followed_by=ITEM_END),
    # "Cannot walk without pain"
    CueKind("", WORD, "without", preceded_by=rf"\b(?:{CANNOT}|unable|could not)\b[^.;,]*"),
)  # fmt: skip

POSSIBLE = (
    CueKind("possible", LIST, rf"""
        {CANNOT}|{NOT} {ADVERB} exclude|rule_out, unable to exclude|rule_out, rule_out|rule-out|r/o,
        to exclude, differential [diagnos[ie]s] includes?|of|is,
        evaluate|evaluation|assess|workup|work-up for,
        concern|concerns|concerning|suspicion|suspicious|worrisome for|of, suggestive|possibility|question of
    """, not_preceded_by=r"\b(?:no|not|without) (?:\w+ )?"),
    CueKind("possible", SECTION, "ddx, differential [diagnos[ie]s]", followed_by=HEADING_END),
    CueKind("possible", ITEM, rf"""
        {CANNOT}|{NOT} {ADVERB} [be|been] {ADVERB} excluded|ruled_out, to be excluded|ruled_out,
        {IS}|remains {ADVERB} suspected|questioned|unconfirmed|a_possibility, {NOT} [be|been] confirmed
    """, looks_back=True),
    CueKind("possible", ITEM, "suspected|possible|probable|likely|unlikely|presumed|unconfirmed|(?)",
            looks_back=True, followed_by=ITEM_END),
    CueKind("possible", CLAUSE, rf"""
        unknown|unclear|uncertain|unsure|asked|determine|confirm if|whether, whether [or] [not],
        {NOT} know|known|clear|certain|sure if|whether
    """),
    CueKind("", WORD, f"{NOT} known|clear|certain|sure"),
    CueKind("possible", ITEM, r"""
        likely|probably|possibly|presumably due_to|secondary_to,
        may|might|could be|represent|reflect|indicate,
        possible|possibly|poss|probable|probably|prob|likely|suspect|suspected|suspects|susp|questionable,
        presumed|presumptive|doubt|query|perhaps|maybe|suggesting, thought to be|have, vs.|vs|versus,
        may|might have [had|been|experienced|suffered|developed]
    """, followed_by=r"(?![\w-])(?! (?:side effects|complications|adverse|risks))"),
    CueKind("possible", ITEM, "???|??|?|(?)", followed_by=r" ?(?!yes\b|no\b)\w", not_preceded_by=r"[\w)]"),
    CueKind("possible", ITEM, "???|??|?", looks_back=True,
            followed_by=r"(?!\w| *(?:yes|no|y|n|none|denie[sd])\b)"),
)  # fmt: skip

HYPOTHETICAL = (
    CueKind("hypothetical", SECTION, r"""
        return precautions|instructions, warning signs, when to call|return|seek [\w+] [\w+] [\w+], risks,
        possible|potential|known side_effects|complications|risks|adverse_\w+
    """, followed_by=HEADING_END),
    CueKind("hypothetical", CLAUSE, rf"""
        if|unless, in [the] case|event of, should [the] he|she|you|they|patient|pt|there|any,
        return|call|come_back {FEW_WORDS} for|with any|new|worsening|increas\w+, return|call [also] for,
        instructed|advised|told to report|return|call,
        return|go|come to [the] ed|er|emergency_\w+ for|with, seek {FEW_WORDS} care|attention|help for,
        watch|watching|monitor|monitoring|monitored|observe|look_out [closely] for,
        warn|warns|warned|counseled|counselled [\w+] about|of|on|that, risks {FEW_WORDS} includ\w+,
        potential|possible side_effects|complications|adverse_\w+ {FEW_WORDS} includ\w+|such_as
    """, not_preceded_by=r"\b(?:a|the|phone) "),
    CueKind("hypothetical", LIST, rf"""
        risk|risks|chance|danger of|for, potential for|to_cause, prevent|avoid, prevention of,
        prophylaxis for|of|against, screen|screening|screened for, prn [for], as needed for,
        vaccinated|vaccination|immunized|immunised against|for,
        could|would have {ADVERB} caused|resulted_in|led_to,
        can|could|may|might|would {ADVERB} cause|result_in|lead_to|develop
    """),
    CueKind("hypothetical", WORD, """
        prophylaxis|ppx|precautions|prevention|screening|vaccine|vaccination|risk
    """, looks_back=True),
    CueKind("hypothetical", LIST, "should", followed_by=r"(?: \S+){1,5} (?:develop|occur|arise|recur)\b"),
    CueKind("hypothetical", ITEM, "can|could|may|might occur", looks_back=True),
)  # fmt: skip

OTHER_PERSON = (
    CueKind("other_person historical", SECTION, "family|fam [medical|and_social] history|hx, fh|fhx|fmh|fmhx",
            followed_by=HEADING_END),
    CueKind("other_person historical", CLAUSE, """
        family|fam|maternal|paternal [medical] history|hx|h/o [of], fhx|fmhx|f/h [of], fh of
    """),
    CueKind("other_person", ITEM, rf"""
        run|runs in \w+ family, in [\w+|\w+'s] [maternal|paternal|older|younger] family|{RELATIVE}
    """, looks_back=True, followed_by=r"(?![\w'-])"),
    CueKind("other_person", ITEM, "sick contacts? with"),
    CueKind("other_person", ITEM, RELATIVE, looks_back=True, preceded_by=r"[(-] ?", followed_by=ITEM_END),
    # A relative more often tells the story than has the finding, so a word of having must follow.
    CueKind(
        "other_person", CLAUSE, f"{RELATIVE}, family members?",
        followed_by=rf"(?:,? (?:who|also|both|all|and(?: \w+)? \w+|\w+ly))*(?: ?: | - |'s (?:history|death)"
        rf"| (?:has|had|have) (?!(?:been )?(?:{TELLS}|to\b))| (?:with|w/|died|deceased|passed|suffer|develop)"
        rf"| (?:(?:{IS}) )?(?:diagnosed|positive|sick|ill|diabetic)\b)",
        not_preceded_by=TOLD_OF,
    ),
    CueKind("other_person", WORD, RELATIVE.replace("|", "'s|") + "'s", not_preceded_by=TOLD_OF),
)  # fmt: skip

HISTORICAL = (
    CueKind("historical", SECTION, """
        past|prior|previous [medical|surgical|psychiatric] [and_surgical] history|hx,
        pmh|pmhx|psh|pshx|allergies, medical|surgical|social history|hx
    """, followed_by=HEADING_END),
    CueKind("historical", WORD, "history|hx", looks_back=True, followed_by=rf"{ITEM_END}| and "),
    CueKind("historical", CLAUSE, """
        past|personal|prior|previous|remote [medical|surgical] history|hx [of], history|hx [of],
        h/o|pmh|pmhx|psh [of]
    """, followed_by=r"(?![\w-])(?! *:)"),
    CueKind("historical", LIST, "status_post|status-post|s/p, previously had|diagnosed_with|treated_for"),
    CueKind("historical", ITEM, "previous|prior|old|remote|former|healed|resolved|past, recovered from",
            followed_by=r" (?!and\b|after\b|with|by\b|on\b|in\b|at\b|the\b|\d)\w"),
    CueKind("historical", ITEM, r"""
        in the past(?!_(?:\w+_)?(?:hour|day|week|month|year)), in childhood|infancy, as a child,
        in (?:19|20)\d\d, year|years|yr|yrs|months ago, resolved|healed
    """, looks_back=True),
)  # fmt: skip

NEGATED = (
    CueKind("negated", ITEM, f"""
        ruled_out|excluded, {NOT} [been] {SEEN}, {NOT} occur, {IS} absent|denied|negative
    """, looks_back=True, followed_by=r"(?![\w-])(?! for| any)"),
    CueKind("negated", ITEM, "absent|denied|negative|neg|none|-ve", looks_back=True, followed_by=ITEM_END),
    CueKind("negated", ITEM, "no|n|nil|none|denies|denied|negative|absent", looks_back=True,
            preceded_by=r"\w(?: ?[:?=]| [-–—]+) *", followed_by=rf"{ITEM_END}|{NEXT_LABEL}"),
    CueKind("negated", ITEM, "no|nil", looks_back=True, preceded_by=r"\w ?\(", followed_by=r"\)"),
    CueKind("negated", WORD, "free", looks_back=True, followed_by=r"(?![\w-])(?! (?:of|from|flow|air))"),
    # Only the last word, which is the subject: "pain medication was not given" leaves the pain.
    CueKind("negated", WORD, f"{NOT} [been] {UNDONE}", looks_back=True,
            not_preceded_by=r"\b(?:for|of|to|with|in|on|against) (?:\w+ ){1,4}",
            followed_by=rf"{ITEM_END}| (?:and|but|as|because|due|at|during|for|in|on|until|before|after)\b"),
    CueKind("negated", SECTION, f"{DENIES} [any] [of] [the_following], negative for, pertinent negatives?",
            followed_by=r" *:? *\n"),
    CueKind("negated", LIST, rf"""
        no|without|w/o|{DENIES} {EVIDENCE} [any] [known], {NOT}|never {ADVERB} {SHOW} {EVIDENCE} [any],
        negative|neg|-ve|ruled_out for, absence of, free of|from, neither|nor|nil, pertinent negatives?,
        fails|failed to show|reveal|demonstrate {EVIDENCE}, nothing to suggest|indicate, unremarkable for,
        {NOT} appear|seem to have|be
    """),
    CueKind("negated", LIST, "neg|negative|negatives", followed_by=r": *\w", preceded_by=ITEM_START),
    CueKind("negated", ITEM, "neg", followed_by=r" \w", preceded_by=ITEM_START),
    CueKind("negated", CLAUSE, f"{NOT} think|believe|suspect"),
    CueKind("negated", LIST, "(-)|-ve", followed_by=r" *\w",
            preceded_by=rf"{ITEM_START}(?:\([+-]\)[^,;.\n]*)?"),
    CueKind("negated", ITEM, "(-)|-ve", looks_back=True, followed_by=""),
    # Beside "+cough", "-fever" is no bullet.
    CueKind("negated", WORD, "-", followed_by="[a-z]", preceded_by=r"(?<!\w)\+[a-z][^.\n]* "),
    CueKind("negated", WORD, "-", followed_by=r"[a-z][^.\n]{0,80} \+[a-z]", preceded_by=r"^|[\s:]"),
    CueKind("negated", ITEM, f"{NOT}|never|absent"),
    CueKind("negated", WORD, "non", followed_by="[- ]"),
)  # fmt: skip

CUES = CueFinder((*FALSE_CUES, *POSSIBLE, *HYPOTHETICAL, *OTHER_PERSON, *HISTORICAL, *NEGATED))
