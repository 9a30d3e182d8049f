"""The monthly brief: what arrived, what is rising, and deaths that were filed as something else.

`findings` joins the tests of `surges` and `rises`, `stage` keeps the newest month's, and `monthly` adds what
changes with the analyst's work. `ratios` is the field's usual table.
"""
