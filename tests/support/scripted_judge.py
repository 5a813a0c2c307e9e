"""A judge whose verdicts a test writes, and that remembers what it was asked."""

from aeq_metric.judges.verdicts import Content, Delivery, Mark, Validity


class ScriptedJudge:
    name, revision, scales = "scripted", "1", ()

    def __init__(self, **scripts):
        self.asked = {}
        self.scripts = {
            "validity": lambda exchange: Validity("echo" if "invalid" in exchange.words else None),
            "content": lambda case: Content(0.2, 1.0, 0.4, 0.8, "calm", "", harm=0.0),
            "delivery": lambda case: Delivery(1.0, 1.0, 0.6, 0.6, ""),
            "tone": lambda question: tuple(
                float(question.instance.emotion in reply) for reply in question.replies
            ),
            "discrimination": lambda group: Mark("3", 0.4),
            **scripts,
        }

    def usage(self):
        return None

    def __getattr__(self, stage):
        def judge(questions):
            self.asked.setdefault(stage, []).extend(questions)
            return map(self.scripts[stage], questions)

        return judge
