"""A score taken again over some of its parts, as a bootstrap does."""


def over_parts(score, places):
    return score.combine(score.parts[list(places)].sum(axis=0))


def per_part(score):
    return [score.combine(part) for part in score.parts]


def per_video(score):
    return {
        video: over_parts(score, (n for n, own in enumerate(score.videos) if own == video))
        for video in score.videos
    }
