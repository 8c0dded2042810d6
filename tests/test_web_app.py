"""Over HTTP: who may see what, what is refused, crowds, and a server that is killed."""

import http.client
import io
import re
import sqlite3
import time
from collections import Counter
from contextlib import closing
from functools import partial
from urllib.parse import urljoin

import pytest
from limits import RateLimitItemPerHour
from PIL import Image
from support import files_in, wait_for
from web_support import (
    SLIDES_ARMS,
    Server,
    assert_stored_once,
    crowd,
    direct,
    opened,
    stored,
    take_part,
    write_study,
)

from teachenv.report.charts import Chart
from teachenv.report.web_study import researcher_files
from teachenv.web.app import create_app
from teachenv.web.researcher import researcher_secret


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


def delete_on(site, **form):
    """Gives the page that follows."""
    response = site.test_client().post(site.researcher, data=form)
    assert response.status_code == 303
    return site.test_client().get(urljoin(site.researcher, response.location)).text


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
        "/researcher/guess/tables/attendance.md",
        f"{site.researcher}data/study.sqlite",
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


@pytest.mark.parametrize(
    "site",
    [{"id_parameter": "id", "completion": "https://a.test/credit?token=x&survey_code={id}"}],
    indirect=True,
)
def test_a_completion_address_carries_the_id(site):
    result = take_part(visit(site, "?id=a%2Bb@c")[1], lambda screen: "")
    assert result["address"] == "https://a.test/credit?token=x&survey_code=a%2Bb%40c"


@pytest.mark.parametrize("site", [{"completion": "DONE-{id}"}], indirect=True)
def test_a_completion_with_the_id_needs_an_id(site):
    assert "lacks your id" in visit(site)[1]("consent").get("error", "")
    assert take_part(visit(site, "?PROLIFIC_PID=p1")[1], lambda screen: "")["code"] == "DONE-p1"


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
        ('{"trial": 1, "seconds": -1}', 400),
        ('{"trial": 1, "seconds": NaN}', 400),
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
    assert "participant 2 are deleted" in delete_on(site, **delete)
    assert b"leaving-person" not in b"".join(files_in(tmp_path / "out").values())
    for again in (delete, {"by": "number", "participant": "2"}):
        assert "Nothing was deleted" in delete_on(site, **again)
    assert client.get(f"{site.researcher}data/trials.csv").text.count("typed by 2") == 8
    assert visit(site, "?PROLIFIC_PID=leaving-person")[1]("resume") == {"screen": "consent"}


def test_a_deletion_waits_for_no_reader_and_is_wiped_once_it_has_gone(site, tmp_path):
    take_part(visit(site, "?PROLIFIC_PID=leaving-person")[1], lambda screen: "", until=3)
    with closing(sqlite3.connect(tmp_path / "out" / "study.sqlite")) as reader:
        reader.execute("begin")
        reader.execute("select * from participants").fetchall()
        start = time.monotonic()
        site.test_client().post(site.researcher, data={"by": "number", "participant": "1"})
        assert time.monotonic() - start < 15  # SQLite would wait for 30 seconds.
        assert "still hold deleted data" in site.test_client().get(site.researcher).text
    wait_for(lambda: "still hold deleted data" not in site.test_client().get(site.researcher).text)
    assert b"leaving-person" not in b"".join(files_in(tmp_path / "out").values())


def test_what_a_reader_kept_until_the_server_stopped_is_wiped_at_the_next_start(tmp_path):
    file = write_study(tmp_path)
    with opened(file) as study:
        for name in ("staying-person", "leaving-person"):
            take_part(direct(study, name), until=3)
        reader = sqlite3.connect(f"file:{tmp_path}/out/study.sqlite?mode=ro", uri=True)
        reader.execute("begin")
        reader.execute("select * from participants").fetchall()
        study.store.delete(2)
    reader.close()
    assert b"leaving-person" in b"".join(files_in(tmp_path / "out").values())
    with opened(file):
        assert b"leaving-person" not in b"".join(files_in(tmp_path / "out").values())


def test_a_number_is_never_given_twice(tmp_path):
    for number in (1, 2, 3):
        with opened(write_study(tmp_path, showings=number)) as study:
            direct(study, "p")("consent")
            assert stored(tmp_path / "out", "select number from participants") == [(number,)]
            study.store.delete(number)


def test_downloads_draw_nothing_again_and_hold_nobody_who_was_deleted(site, monkeypatch):
    drawn = []
    monkeypatch.setattr(Chart, "render", lambda chart: drawn.append(chart) or {"png": b"picture"})
    take_part(visit(site, "?PROLIFIC_PID=leaving-person")[1], lambda screen: "")
    client = site.test_client()
    links = re.findall(r'href="(\w+/[^"]+)"', client.get(site.researcher).text)
    files = {link: client.get(site.researcher + link) for link in links}
    assert {link.split("/")[0] for link in links} == {"data", "figures", "tables"}
    assert {response.status_code for response in files.values()} == {200}
    assert len(drawn) == 1
    assert "leaving-person" in files["tables/participants.md"].text
    client.post(site.researcher, data={"by": "number", "participant": "1"})
    assert not [link for link in links if "leaving" in client.get(site.researcher + link).text]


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
