"""A rating desk over two made-up systems, and a simulated rater at it."""

from aeq_space.rating.desk import Desk
from aeq_space.rating.ledger import Ledger
from made_results import hum, made_data, made_result

from aeq_metric.ratings.sample import draw_sample

DATA = made_data(10, audio=hum(300, 0.05))
QUIET = hum(seconds=0.05, level=0.01)
RESULTS = [
    made_result("kestrel", DATA, 0.123, delivery=0.123, audio=QUIET, words="First."),
    made_result("osprey", DATA, 0.123, words="Second."),
]
GOOD = {"validity": "Valid", "content": "Good", "delivery": "Good"}


def desk_at(path, size=4, results=RESULTS, **options):
    sample = draw_sample(results, size, **options)
    return Desk(sample, Ledger(path, sample))


def step(desk, view, action, answers=GOOD):
    """As on the page, the grades are sent before Next."""
    about = {"rater": view["rater"], "item": view.get("task", {}).get("item")}
    if action in ("grade", "rate"):
        saved = desk.answer({"action": "grade", **about, "answers": answers})
        if action == "grade" or "error" in saved:
            return saved
    return desk.answer({"action": action, **about})


def download(desk, rater="ann"):
    return step(desk, {"rater": rater}, "download")["ratings"]


def start(desk, rater="ann"):
    return step(desk, {"rater": rater}, "start")


def rate_all(desk, rater="ann"):
    views = [start(desk, rater)]
    while "task" in views[-1]:
        views.append(step(desk, views[-1], "rate"))
    return views
