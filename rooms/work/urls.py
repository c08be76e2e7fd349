from rooms.rest.views import route
from rooms.work import actions, artifacts, history, reviews

ACTION = "/actions/<action_id>"
ARTIFACT = "/artifacts/<artifact_id>"

urlpatterns = [
    route("/actions", post=actions.create),
    route(ACTION, get=history.read),
    route(f"{ACTION}/claim", post=actions.claim, put=actions.renew),
    route(f"{ACTION}/handoff", post=actions.hand_off),
    route(f"{ACTION}/takeover", post=actions.take_over),
    route(f"{ACTION}/complete", post=actions.complete),
    route(f"{ACTION}/fail", post=actions.fail),
    route(f"{ACTION}/cancel", post=actions.cancel),
    route(f"{ACTION}/resume", post=actions.resume),
    route(f"{ACTION}/request-review", post=reviews.request_review),
    route(f"{ACTION}/review", put=reviews.respond),
    route(f"{ACTION}/review-notes", post=reviews.add_note),
    route("/artifacts", post=artifacts.create),
    route(ARTIFACT, get=artifacts.read),
    route(f"{ARTIFACT}/claim", post=artifacts.claim, put=artifacts.renew, delete=artifacts.release),
    route(f"{ARTIFACT}/revisions", post=artifacts.publish),
    route(f"{ARTIFACT}/revisions/<revision_id>/review", put=reviews.review_revision),
]
