RULES = {
    "bias": -6.0,
    "strongest clash": 3.0,
    "closeness": 3.0,
    "subject shared": 2.0,
    "nothing else differs": 2.0,
    "other scope": -4.0,
    "other subject in place": -3.0,
}
WITH_MODEL = RULES
