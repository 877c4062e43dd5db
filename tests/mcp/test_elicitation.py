import pytest

from esfis.app.mcp import elicitation


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_question_that_nobody_answers_is_withdrawn(monkeypatch, is_cancelled):
    monkeypatch.setattr(elicitation, "PATIENCE_S", 600 if is_cancelled else 0)
    sent = []
    asking = elicitation.Elicitation(sent.append)
    asking.offered = True
    assert not asking.ask({}, lambda: is_cancelled)
    assert [one["method"] for one in sent] == ["elicitation/create", "notifications/cancelled"]
    assert sent[1]["params"]["requestId"] == sent[0]["id"]


@pytest.mark.parametrize(
    ("modes", "is_offered"),
    [({}, True), ({"form": {}}, True), ({"url": {}}, False), (None, False), (True, False)],
)
def test_only_a_client_that_shows_forms_is_asked(modes, is_offered):
    assert elicitation.is_offered({"elicitation": modes}) == is_offered
