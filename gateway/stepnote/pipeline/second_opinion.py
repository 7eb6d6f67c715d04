"""Asks a model whether an order is really meant, since no list of phrases is complete.

Its answer can turn an order into a flagged quote, and never the other way.
"""

from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.roles import Role
from stepnote.pipeline.evidence import Evidence
from stepnote.pipeline.job import Job
from stepnote.pipeline.replies import odds_of_yes


async def doubted_orders(job: Job, step: Evidence) -> list[int]:
    """The places in the step's narration of the orders that may not be meant."""
    prompt = job.settings.prompts.meant
    doubted = []
    for place, (sentence, talk) in enumerate(zip(step.narration, step.surroundings, strict=True)):
        # Asked about any order, a small model says no to those that merely sound dangerous.
        others = talk.replace(sentence.text, "")
        if sentence.role is Role.ORDER and phrases.ATTITUDE.search(others):
            fields = {"narration": talk, "order": sentence.order}
            if await odds_of_yes(job.models.aggregator, prompt, fields) < prompt.threshold:
                doubted.append(place)
    return doubted
