"""`python -m aeq_metric`, which is what `accelerate launch -m aeq_metric` starts."""

from .commands import main

main()
