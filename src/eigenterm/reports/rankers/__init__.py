"""From labelled reports to a score for every report. Above 0, a report is more like the interesting ones."""
