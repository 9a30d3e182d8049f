"""Greek and Latin compounds in plain words: "nephrotoxicity" is "kidney toxicity"."""

import re
from functools import lru_cache

from eigenterm.text.normal import normal_form, words


def _table(text: str) -> dict[str, list[str]]:
    entries = (entry.split(":") for entry in text.split(","))
    return {part: words(meaning) for parts, meaning in entries for part in parts.split()}


ROOTS = _table(
    """aden: gland, angi vas vascul: vascular, aort: aorta, arteri: artery, arthr: joint, blephar: eyelid,
    bronch: bronchial, cardi: heart, cephal: head, cerebr encephal: brain, cholangi: bile duct,
    cholecyst: gallbladder, chondr: cartilage, coagul: coagulation, col colon: colon, colp vagin: vagina,
    crani: skull, cyst: bladder, cyt: cell, derm dermat: skin, embry fet: fetal, endocrin: endocrine,
    enter: intestine, esophag: esophagus, gastr: stomach, gingiv: gum, glomerul: glomerular, gloss: tongue,
    hem hemat: blood, hepat: liver, hyster: uterus, immun: immune, kerat: cornea, laryng: larynx,
    lymph: lymphatic, lymphaden: lymph node, mamm mast: breast, mening: meninges, my: muscle,
    myocardi: myocardial, nephr ren: kidney, neur: nerve, ocul ophthalm: eye, odont: tooth, onych: nail,
    oophor: ovary, orchi orchid: testis, oste: bone, ot: ear, pancreat: pancreas, pharyng: pharynx,
    phleb ven: vein, pleur: pleura, pneum pneumon pulmon: lung, proct: rectum, prostat: prostate,
    psych: mental, radicul: nerve root, retin: retina, rhin: nose, salping: fallopian tube, splen: spleen,
    spondyl: vertebra, stomat: mouth, tend tendin ten: tendon, thorac: chest, thyroid thyr: thyroid,
    trache: trachea, tubul: tubular, ureter: ureter, urethr: urethra, ur: urinary, valvul: valve"""
)
ENDINGS = _table(
    """algia dynia: pain, itis: inflammation, pathy pathic: disease, toxic toxicity: toxicity,
    megaly: enlargement, rrhage rrhagia: hemorrhage, plegia: paralysis, paresis: weakness, spasm: spasm,
    malacia: softening, sclerosis: sclerosis, stenosis: stenosis, necrosis: necrosis, lithiasis: calculus,
    ectasia ectasis: dilatation, cele: hernia, ptosis: prolapse, carcinoma: cancer, ectomy: removal,
    tomy: incision, plasty: repair, rrhaphy: suture, scopy: endoscopy, graphy gram: imaging,
    centesis: puncture, pexy: fixation, suppression: suppression, deficiency: deficiency,
    degeneration degenerative: degeneration, constriction: constriction, dilation dilatation: dilatation"""
)
COMPOUND = re.compile(
    f"(?:({'|'.join(ROOTS)})o)?({'|'.join(ROOTS)})[oi]??({'|'.join(map(normal_form, ENDINGS))})"
)
_ENDINGS = {normal_form(ending): meaning for ending, meaning in ENDINGS.items()}


@lru_cache(maxsize=1 << 16)
def plain_words(word: str) -> tuple[str, ...]:
    """What the parts of a word in normal form mean; nothing unless it is made wholly of known parts."""
    if not (parts := COMPOUND.fullmatch(word) or COMPOUND.fullmatch(word.replace("itis", "iitis"))):
        return ()
    return (*ROOTS.get(parts[1], ()), *ROOTS[parts[2]], *_ENDINGS[parts[3]])
