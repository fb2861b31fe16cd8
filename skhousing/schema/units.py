"""The currencies and units that are written beside numbers, as lower-case patterns."""

CURRENCIES = {
    "$": r"(?:us|au|ca|nz|hk|[acrs])?\$|usd|aud|cad|nzd",
    "€": "€|euros?|eur",
    "£": "£|gbp",
    "¥": "[¥円]|jpy|cny",
    "₹": r"₹|inr|rs\.?",
    "CHF": r"chf|fr\.",
    "kr": r"kr\.?|sek|nok|dkk",
    "zł": "zł|pln",
    "Kč": "kč|czk",
}
#: Each unit's spellings, and its size in square metres.
AREAS = {
    "m²": (
        r"[mм][²2]|m\^2|qm|mq|sq(?:uare|\.)? ?m(?:et(?:re|er)s?|\.)?|кв\.? ?м|平方?米",
        1.0,
    ),
    "ft²": (r"ft[²2]|sf|sq\.? ?f(?:ee)?t\.?|square f(?:ee|oo)t", 0.09290304),
    "yd²": (r"yd[²2]|sq(?:uare|\.)? ?y(?:a?r)?ds?\.?", 0.83612736),
    "acres": (r"acres?|ac\.?", 4046.8564224),
    "ha": ("hectares?|ha", 10_000.0),
}
#: Each unit's spellings, and its length in years.
DURATIONS = {"years": ("years?|yrs?", 1.0), "months": ("months?|mths?|mos?", 1 / 12)}
#: Words that multiply a number. Beside a home's, only money is counted in them.
MULTIPLIERS = (
    r"k|m[mn]?|mil|mio|mil[lhj]i?[oõó]\w*|thousand|lakhs?|lacs?|cr|crores?"
    "|[万萬億亿만억]"
)
