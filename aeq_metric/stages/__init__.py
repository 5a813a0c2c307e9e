"""Stages 1 to 4: which questions a judge is asked, and what its verdicts mean."""
