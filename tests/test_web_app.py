"""Over HTTP: who may see what, what is refused, crowds, and a server that is killed."""

import http.client
import io
from collections import Counter
from functools import partial

import pytest
from limits import RateLimitItemPerHour
from PIL import Image
from support import files_in, wait_for
from web_support import (
    SLIDES_ARMS,
    Server,
    assert_stored_once,
    crowd,
    opened,
    stored,
    take_part,
    write_study,
)

from teachenv.report.web_study import researcher_files
from teachenv.web.app import create_app, researcher_secret


@pytest.fixture
def site(tmp_path, request):
    for colour in ("red", "lime", "blue"):
        Image.new("RGB", (8, 8), colour).save(tmp_path / f"{colour}.png")
    (tmp_path / "deck.csv").write_text("image,answer\nred.png,red\nlime.png,lime\nblue.png,blue\n")
    with opened(write_study(tmp_path, **getattr(request, "param", {}))) as study:
        app = create_app(study, partial(researcher_files, tmp_path / "out"))
        app.researcher = f"/researcher/{researcher_secret(study.store)}/"
        yield app


def visit(site, query=""):
    (client := site.test_client()).get(f"/{query}")
    return client, lambda action, **body: client.post(f"/api/{action}{query}", json=body).json


def test_a_participant_gets_the_present_picture_and_no_other_file(site, tmp_path):
    client, call = visit(site)

    def reply(screen):
        assert "png" not in str(screen)
        found = {n: client.get(f"/picture/{n}") for n in range(12)}
        assert [n for n in found if found[n].status_code == 200] == [screen["trial"]]
        assert site.test_client().get(f"/picture/{screen['trial']}").status_code == 404
        pixel = Image.open(io.BytesIO(found[screen["trial"]].data)).getpixel((0, 0))[:3]
        return ("red", "lime", "blue")[pixel.index(max(pixel))]

    assert take_part(call, reply)["scores"] == [["first quiz", 3], ["second quiz", 3]]
    for path in (
        "/deck.csv",
        "/red.png",
        "/out/study.sqlite",
        "/secret.txt",
        "/picture/red.png",
        "/static/",
        "/static/../example/german.csv",
        "/static/%2e%2e/app.py",
        f"/static/{tmp_path}/deck.csv",
        "/researcher/",
        "/researcher/guess/",
        "/researcher/é/",
        "/researcher/guess/data/trials.csv",
        f"{site.researcher[:-2]}/",
    ):
        assert client.get(path, follow_redirects=True).status_code == 404, path
    form = {"by": "number", "participant": "1"}
    assert client.post("/researcher/guess/", data=form).status_code == 404
    assert stored(tmp_path / "out", "select count(*) from trials") == [(10,)]


def test_the_links_id_or_else_the_cookie_says_who_is_there(site, tmp_path):
    client, named = visit(site, "?PROLIFIC_PID=5f3a&STUDY_ID=1")
    _, unnamed = visit(site)
    take_part(named, until=2)
    take_part(unnamed, until=3)
    assert visit(site, "?prolific_pid=5f3a&STUDY_ID=2")[1]("consent")["trial"] == 2
    assert client.post("/api/consent", json={}).json["trial"] == 2
    assert unnamed("resume")["trial"] == 3
    assert visit(site)[1]("answer", trial=3, typed="not mine") == {"screen": "consent"}
    assert client.post("/api/resume?PROLIFIC_PID=next", json={}).json == {"screen": "consent"}
    assert "not valid" in visit(site, "?PROLIFIC_PID={{%PROLIFIC_PID%}}")[1]("consent")["error"]
    assert "allow cookies" in site.test_client().post("/api/consent", json={}).json["error"]
    assert stored(tmp_path / "out", "select id from participants order by number") == [
        ("5f3a",),
        (None,),
    ]


@pytest.mark.parametrize("site", [{"id_parameter": "workerId"}], indirect=True)
def test_a_study_can_require_an_id(site):
    assert "lacks your id" in visit(site, "?PROLIFIC_PID=a")[1]("consent")["error"]
    assert visit(site, "?workerId=A1")[1]("consent")["screen"] == "ready"


def test_a_bad_request_is_refused_and_the_question_stays_open(site):
    client, call = visit(site)
    take_part(call, until=1)
    for body, status in (
        ("", 400),
        ("[1]", 400),
        ('{"trial": "1"}', 400),
        ('{"trial": 1e99}', 400),
        ('{"trial": 1, "typed": 5}', 400),
        ('{"trial": 1, "typed": "\\ud800"}', 400),
        (f'{{"trial": 1, "typed": "{"x" * 201}"}}', 400),
        ("[" * 4000, 400),
        (" " * 5000, 413),
    ):
        response = client.post("/api/answer", data=body, content_type="application/json")
        assert (response.status_code, list(response.json)) == (status, ["error"]), body[:30]
    assert client.post("/api/answer", data='{"trial": 1}').status_code == 415
    assert call("resume")["screen"] == "question"


def test_too_many_requests_stop_only_their_sender(site, monkeypatch):
    for rate in ("OWN_RATE", "STRANGERS_RATE", "CONSENT_RATE"):
        monkeypatch.setattr(
            f"teachenv.web.app.{rate}", RateLimitItemPerHour(2 if "CON" in rate else 9)
        )
    (hasty, first), (_, second), (_, third) = (visit(site) for _ in range(3))
    assert ["error" in call("consent") for call in (first, second, third)] == [False, False, True]
    statuses = [hasty.post("/api/resume", json={}).status_code for _ in range(11)]
    assert statuses == [200] * 9 + [429] * 2
    guesses = [site.test_client().get("/researcher/guess/").status_code for _ in range(4)]
    assert guesses == [404] * 3 + [429]
    assert second("resume")["screen"] == "ready"
    assert site.test_client().get("/", environ_base={"REMOTE_ADDR": "127.0.0.2"}).status_code == 200


def test_deleting_a_participant_leaves_no_trace_in_the_folder(site, tmp_path):
    for name in ("2", "leaving-person"):
        take_part(visit(site, f"?PROLIFIC_PID={name}")[1], lambda _, n=name: f"typed by {n}", 9)
    client = site.test_client()
    delete = {"by": "id", "participant": "leaving-person"}
    assert b"leaving-person" in b"".join(files_in(tmp_path / "out").values())
    assert "participant 2 are deleted" in client.post(site.researcher, data=delete).text
    assert b"leaving-person" not in b"".join(files_in(tmp_path / "out").values())
    for again in (delete, {"by": "number", "participant": "2"}):
        assert "Nothing was deleted" in client.post(site.researcher, data=again).text
    assert client.get(f"{site.researcher}data/trials.csv").text.count("typed by 2") == 8
    assert visit(site, "?PROLIFIC_PID=leaving-person")[1]("resume") == {"screen": "consent"}


def test_a_crowd_finishes_although_the_server_is_killed(tmp_path):
    def kill(remotes, done):
        wait_for(lambda: sum(len(remote.acknowledged) for remote in remotes) > 60 or done.is_set())
        server.kill_and_restart()

    file = write_study(tmp_path, arms=SLIDES_ARMS, answer_seconds=600)
    with Server(file) as server:
        secret = server.researcher_link
        remotes = crowd(server, people=16, at_once=12, meanwhile=kill)
        assert server.link.startswith("http://127.0.0.1:")
        assert server.researcher_link == secret
        # Refused on its header alone: the body is never sent.
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        connection.request("POST", "/api/answer", headers={"Content-Length": str(10**9)})
        assert connection.getresponse().status == 413
        connection.close()
    assert sum(remote.lost for remote in remotes) > 0
    assert sum(remote.refusals for remote in remotes) == 0
    assert sorted(files_in(server.folder)) == ["secret.txt", "study.sqlite"]
    assert server.process.returncode == 0
    assert_stored_once(server, remotes, trials=10)
    arms = Counter(arm for (arm,) in stored(server.folder, "select arm from participants"))
    assert arms == dict.fromkeys(SLIDES_ARMS, 4)
