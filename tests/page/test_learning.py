"""What a learner is shown."""

import pytest
from playwright.sync_api import expect

from tests.fakes.server import Response
from tests.page import documents
from tests.page.documents import DISSOLVES, HOT
from tests.stack import lesson


@pytest.fixture
def job(site, api):
    return documents.imported(site, api)


def test_only_the_approved_revision_is_shown(visit, api, job):
    learner = visit(documents.link(api, job, "view")["url"])
    page = learner.page
    learner.sees("This lesson is not ready yet")
    learner.audit()

    documents.approve(api, job)
    draft = api.document(job) | {"title": "An unchecked title"}
    api.ok("PUT", f"/v1/jobs/{job['id']}/document", json=draft, headers=documents.latest(api, job))
    page.reload()
    expect(page.get_by_role("heading").nth(0)).to_have_text("Sugar in a jug")
    expect(page.get_by_role("heading").nth(1)).to_have_text("Before you start")
    expect(page.locator(".before")).to_contain_text(HOT)
    expect(page.locator(".before")).to_contain_text("Ask first: Step 3 names a hazard")
    expect(learner.step(3).locator(".tag")).to_have_text(["Observation", "Needs checking"])
    expect(page.locator(".references li")).to_contain_text([HOT, DISSOLVES])
    expect(page.locator(".references")).to_contain_text("A. Cook, CC BY 4.0")
    expect(page.get_by_role("textbox")).to_have_count(0)
    learner.audit()


def test_the_video_pauses_before_a_step_with_a_safety_note(visit, api, job):
    documents.approve(api, job)
    learner = visit(documents.link(api, job, "view")["url"])
    video, panel = learner.page.locator("video"), learner.page.locator(".pause")

    def play_from(seconds):
        video.evaluate(
            f"video => {{ video.currentTime = {seconds}; video.play().catch(Boolean); }}"
        )

    learner.step(1).get_by_role("button").click()
    learner.wait_for_video("true")
    play_from(1.7)
    expect(panel).to_contain_text(HOT)
    learner.wait_for_video("video.paused && video.currentTime >= 1.99 && video.currentTime < 3")
    learner.button("Continue").click()
    learner.wait_for_video("video.currentTime > 2.3")
    expect(panel).to_be_empty()

    play_from(4.5)
    expect(learner.step(3)).to_have_attribute("aria-current", "step")
    play_from(3)
    expect(panel).to_contain_text(HOT)
    learner.wait_for_video("video.paused && video.currentTime < 4")

    learner.page.get_by_label("Pause before each step").uncheck()
    play_from(1.8)
    learner.wait_for_video("video.currentTime > 2.3 && !video.paused")
    expect(panel).to_be_empty()


def test_it_works_in_a_frame_of_another_site(visit, api, job, platform):
    documents.approve(api, job)
    snippet = f'<iframe src="{documents.link(api, job, "view")["url"]}"></iframe>'
    course = Response(snippet.encode(), headers={"Content-Type": "text/html"})
    learner = visit(platform.serve(course))
    learner.sites.append(platform.url)
    learner.tolerate(f"{platform.url}/favicon.ico")
    frame = learner.page.frame_locator("iframe")
    expect(frame.locator(".instruction")).to_have_text(lesson.LINES)
