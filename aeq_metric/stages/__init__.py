"""The five stages: which questions a judge is asked, and what its verdicts mean."""
