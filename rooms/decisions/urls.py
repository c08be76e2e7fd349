from rooms.decisions import choosing, ending, history, opening
from rooms.rest.views import route

urlpatterns = [
    route("/ask", post=opening.ask),
    route("/options", post=opening.propose),
    route("/start-choosing", post=opening.start_choosing),
    route("/choose", get=choosing.choose, post=choosing.choose),
    route("/abstain", post=choosing.abstain),
    route("/decisions", get=history.list_decisions),
    route("/decisions/<decision>/cancel", post=ending.cancel),
    route("/outcome", get=history.outcome),
    route("/close", post=ending.close),
]
