"""A Tutor's store, in a file and on a real PostgreSQL server: sharing, crashes and trouble."""

import contextlib
import gc
import multiprocessing
import pickle
import resource
import sqlite3
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psycopg
import pytest
from store_support import (
    COURSE,
    DAY,
    PASSWORD,
    advice,
    answers,
    assert_same_advice,
    free_port,
    rows_of,
    running_server,
    stored,
)
from support import files_in, wait_for

from teachenv import InputError, Tutor
from teachenv.tutoring.store import database

FORK = multiprocessing.get_context("fork")


@pytest.fixture(scope="module")
def server():
    with running_server() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def place(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "class.sqlite")
    return request.getfixturevalue("server").new_store()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 0.3)


def is_file(place):
    return place.endswith(".sqlite")


def another_program(place):
    if is_file(place):
        return contextlib.closing(sqlite3.connect(place, isolation_level=None))
    return psycopg.connect(place, autocommit=True)


def filled(place, count=40):
    tutor = Tutor(COURSE, store=place)
    tutor.observe_log(answers(count))
    return tutor


def in_forks(*jobs):
    """Run the jobs side by side, and fail if any does."""
    processes = [FORK.Process(target=job) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * len(jobs)


class Worker:
    """A process that writes some answers, and marks each in a file once `observe` has returned.

    When it is killed, its successor begins after the last mark. So an answer that was acknowledged
    and then lost is never given again, while one that was stored and not acknowledged is.
    """

    def __init__(self, tutor, rows, folder, learners):
        folder.mkdir()
        self._tutor = tutor
        self._rows = rows
        self._learners = learners
        self._marks = folder / "marks"
        self._marks.touch()
        self._asked = folder / "asked"
        self._advice = folder / "advice"
        self._start()

    @property
    def done(self):
        return self._marks.stat().st_size

    @property
    def left(self):
        return len(self._rows) - self.done

    def kill(self):
        self.stop()
        assert self.process.exitcode == -9
        self._start()

    def stop(self):
        self.process.kill()
        self.process.join()

    def final_advice(self):
        self._asked.touch()
        self.process.join()
        return pd.read_pickle(self._advice)

    def _start(self):
        self.process = FORK.Process(target=self._work)
        self.process.start()

    def _work(self):
        with self._marks.open("ab", buffering=0) as marks:
            for number, row in enumerate(self._rows[self.done :]):
                self._tutor.observe(*row)
                marks.write(b".")
                if number % 20 == 0:  # The learner is then in its cache, which others outdate.
                    self._tutor.predict(row[0], row[1], 31 * DAY)
        wait_for(self._asked.exists, 3600)
        advice(self._tutor, self._learners).to_pickle(self._advice)


def test_four_processes_that_are_killed_at_random_keep_every_answer_once(place, tmp_path, request):
    count = request.config.getoption("--killed-answers")
    learners = [f"learner {number}" for number in range(max(count // 500, 4))]
    log = answers(count, learners)
    tutor = Tutor(COURSE, store=place)
    advice(filled(None))  # The forks then need not compile anything.
    rows = log.to_numpy()
    workers = [Worker(tutor, rows[n::4], tmp_path / str(n), learners) for n in range(4)]
    rng = np.random.default_rng(0)
    kills = 0
    try:
        while busy := [worker for worker in workers if worker.left]:
            assert all(worker.process.is_alive() for worker in workers)
            target = sum(worker.done for worker in workers) + rng.integers(max(count // 200, 40))
            target = min(target, count)
            wait_for(lambda target=target: sum(each.done for each in workers) >= target)
            time.sleep(rng.uniform(0, 0.003))
            busy[rng.integers(len(busy))].kill()
            kills += 1
        fresh = Tutor(COURSE, store=place)
        assert stored(fresh) == rows_of(log)
        for worker in workers:
            assert_same_advice(worker.final_advice(), advice(fresh, learners))
    finally:
        for worker in workers:
            worker.stop()
    alone = Tutor(COURSE)
    alone.observe_log(log)
    assert_same_advice(advice(alone, learners), advice(fresh, learners))
    assert kills >= 5
    print(f"{count:,} answers, {kills} kills")


def test_tutors_see_each_others_answers_items_and_forgetting(place):
    first = Tutor(COURSE, store=place)
    second = Tutor(COURSE, store=place)
    alone = Tutor(COURSE)
    for number, row in enumerate(answers(30).to_numpy()):
        writer, reader = (first, second) if number % 3 else (second, first)
        assert writer.observe(*row)
        assert not reader.observe(*row)
        alone.observe(*row)
        chances = [each.predict(row[0], "q5", 31 * DAY) for each in (reader, alone)]
        assert chances[0] == pytest.approx(chances[1], rel=1e-9)
    first.add_item("q8", ["square"], text="What is 7 x 7?")
    assert second.observe("ann", "q8", True, 30 * DAY)
    assert second.next("bob", 31 * DAY, among="q8")["text"].item() == "What is 7 x 7?"
    assert first.forget("ann")
    assert not first.forget("ann")
    assert second.learners == ["bob"]
    assert second.predict("ann", "q1", 31 * DAY) == second.predict("nobody", "q1", 31 * DAY)


def test_threads_share_a_tutor_even_while_it_is_forked(place):
    log = answers(120)
    tutor = Tutor(COURSE, store=place)

    def serve(row):
        is_new = tutor.observe(*row)
        tutor.predict(row[0], row[1], 31 * DAY)
        return is_new

    rows = log.to_numpy()
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(serve, [*rows[10:], *rows[10:]])
        in_forks(lambda: list(map(serve, rows[:5])), lambda: list(map(serve, rows[5:10])))
        assert sum(results) == 110
    assert stored(tutor) == rows_of(log)
    assert_same_advice(advice(tutor), advice(filled(None, 120)))


def test_workers_may_all_make_the_store_and_feed_the_same_log_at_once(place):
    in_forks(*[lambda: filled(place)] * 4)
    assert stored(Tutor(COURSE, store=place)) == rows_of(answers(40))


def test_a_fork_keeps_its_answers_when_its_parent_lets_go_of_the_store(place):
    """With a connection that had crossed the fork, SQLite would delete the child's log."""
    held = [filled(place)]
    has_written = FORK.Event()
    has_let_go = FORK.Event()

    def child():
        held[0].observe("cy", "q0", True, 1)
        has_written.set()
        has_let_go.wait()
        held[0].observe("cy", "q0", True, 2)

    process = FORK.Process(target=child)
    process.start()
    has_written.wait(60)
    held[0].observe("cy", "q0", True, 3)
    held.clear()
    gc.collect()
    has_let_go.set()
    process.join()
    assert Tutor(COURSE, store=place).answers("cy")["time"].tolist() == [1, 2, 3]


def test_a_pickled_tutor_shares_its_store_unless_that_is_memory(place):
    for store, expected in ((place, ["ann", "bob", "cy"]), (None, ["ann", "bob"])):
        tutor = filled(store)
        advice(tutor)
        twin = pickle.loads(pickle.dumps(tutor))
        twin.observe("cy", "q0", True, DAY)
        assert sorted(tutor.learners) == expected
        assert_same_advice(advice(twin), advice(tutor))


def test_ctrl_c_within_a_statement_loses_nothing(place, monkeypatch):
    for store in (place, None):
        tutor = filled(store)
        dialect = type(tutor._roster.store.database._connected().dialect)
        execute = dialect.do_execute

        def interrupted(self, cursor, statement, *more, execute=execute):
            execute(self, cursor, statement, *more)
            if "INSERT INTO teachenv_answers" in statement:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(dialect, "do_execute", interrupted)
            with pytest.raises(KeyboardInterrupt):
                tutor.observe("cy", "q0", True, DAY)
        assert stored(tutor) == rows_of(answers(40))
        assert tutor.observe("cy", "q0", True, DAY)


def test_a_locked_store_says_so_and_then_goes_on(place, impatient):
    tutor = filled(place)
    with another_program(place) as program:
        program.execute("begin")
        program.execute("update teachenv_learners set arm = null")
        with pytest.raises(InputError, match=r"is locked.*Try again") as error:
            tutor.observe("ann", "q0", True, 5)
        assert isinstance(error.value, OSError)
        assert len(advice(tutor))
        program.execute("rollback")
    assert tutor.observe("ann", "q0", True, 5)
    assert len(stored(tutor)) == 41


def test_a_full_store_says_so_and_takes_none_of_the_log(place):
    tutor = filled(place)
    more = answers(2000, ["cy", "di"])
    if is_file(place):
        with tutor._roster.store.reading() as connection:
            connection.exec_driver_sql("pragma max_page_count = 20")
    else:  # This stands in for the disk, with the code that the server then gives.
        with another_program(place) as program:
            program.execute(
                """create function fail() returns trigger language plpgsql
                as $$ begin raise 'No space left on device' using errcode = 'disk_full'; end $$;
                create trigger fail before insert on teachenv_answers
                for each row when (new.number > 900) execute function fail()"""
            )
    with pytest.raises(InputError, match=r"is full.*Make room"):
        tutor.observe_log(more)
    assert stored(tutor) == rows_of(answers(40))
    assert tutor.observe("cy", "q0", True, 5)


def test_a_disk_that_takes_no_more_keeps_what_was_acknowledged(tmp_path):
    path = tmp_path / "class.sqlite"
    tutor = Tutor(COURSE, store=path)

    def fill_the_disk():
        _, no_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, no_limit))
        acknowledged = []
        with pytest.raises(InputError, match="full"):
            acknowledged.extend(tutor.observe("ann", "q0", True, time) for time in range(10_000))
        resource.setrlimit(resource.RLIMIT_FSIZE, (no_limit, no_limit))
        assert tutor.answers()["time"].tolist() == list(range(len(acknowledged)))
        assert tutor.observe("bob", "q0", True, 5)

    in_forks(fill_the_disk)
    assert tutor.learners == ["ann", "bob"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("update teachenv_answers set outcome = 1 - outcome where number = 3", "is damaged"),
        ("update teachenv_course set catalogue = replace(catalogue, 'q1', 'q9')", "is damaged"),
        ("update teachenv_learners set profile = '{'", "is damaged"),
        ("delete from teachenv_course", "is damaged"),
        ("drop table teachenv_learners", "is damaged"),
        ("alter table teachenv_answers drop column grade", "is damaged"),
        ("update teachenv_course set format_version = 99", "upgrade teachenv"),
    ],
)
def test_a_damaged_store_is_refused_and_not_written_over(place, statement, message):
    filled(place)
    with another_program(place) as program:
        program.execute(statement)
        with pytest.raises(InputError, match=message):
            advice(Tutor(COURSE, store=place))
        assert program.execute("select count(*) from teachenv_answers").fetchone() == (40,)


def test_a_file_that_is_not_a_whole_store_is_left_as_it_is(tmp_path):
    filled(None, 2000).save(tmp_path / "whole")
    whole = (tmp_path / "whole").read_bytes()
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text").write_text("learner,item\n" * 100)
    with another_program(str(tmp_path / "anki.sqlite")) as program:
        program.execute("create table cards (id)")
    before = files_in(tmp_path)
    for name, message in [
        ("cut", "is damaged"),
        ("text", "is not a store"),
        ("anki.sqlite", "another program's database"),
        (".", "cannot be opened"),
        ("text/class.sqlite", "cannot be made"),
    ]:
        with pytest.raises(InputError, match=message):
            Tutor(COURSE, store=tmp_path / name)
    with pytest.raises(InputError, match="Unknown teacher"):
        Tutor(COURSE, "no-such-teacher", store=tmp_path / "new")
    assert files_in(tmp_path) == before


def test_no_answer_goes_to_a_file_that_was_deleted(tmp_path):
    path = tmp_path / "class.sqlite"
    tutor = filled(path)
    path.unlink()
    with pytest.raises(InputError, match="moved, deleted or replaced"):
        tutor.observe("ann", "q0", True, 5)


def assert_refused_in_secret(url, message):
    with pytest.raises(InputError, match=message) as error:
        Tutor(COURSE, store=url)
    shown = "".join(traceback.format_exception(error.value))
    assert not any(part in shown for part in PASSWORD.split("-"))


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://tutor:{word}@{address}/class", r"127.0.0.1:\d+/class cannot be reached"),
        ("postgres://tutor@{address}/class?password={word}", "cannot be reached"),
        ("postgresql://tutor:{word}@{address}/class?colour=red", "colour"),
        ("postgresql://tutor:{word}@127.0.0.1:port/class", "Cannot read the store's URL"),
        ("postgresql://tutor:x@{word}@{address}/class", "%40"),
        ("postgresql://{address}/class?password={word}@{address}", "%40"),
        ("postgresql:/tutor:{word}@{address}/class", "Cannot read the store's URL"),
        ("mysql://tutor:{word}@{address}/class", "Give a file's path, or postgresql://"),
        ("tutor:{word}@{address}/class", "Cannot read the store's URL"),
        ("host=127.0.0.1 password={word}", "Cannot read the store's URL"),
        (" ", "name is empty"),
    ],
)
def test_a_bad_url_is_refused_without_showing_its_password(url, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_refused_in_secret(url.format(word=PASSWORD, address=f"127.0.0.1:{free_port()}"), message)
    assert not files_in(tmp_path)


def test_a_server_says_what_is_wrong_with_a_url(server):
    assert_refused_in_secret(server.url.replace("@", "x@"), "authentication failed")
    assert_refused_in_secret(server.url + "x", 'database "postgresx" does not exist')
    assert_refused_in_secret(server.url + "?options=-csearch_path=none", "no schema")
    for use in (Tutor.load, Tutor(COURSE).save):
        with pytest.raises(InputError, match=r"^A save is a file"):
            use(server.url)


def test_any_name_stays_text_or_is_refused_as_bad_input(place):
    tutor = Tutor(COURSE, store=place)
    names = ["x'); drop table teachenv_answers; --", "%(name)s :name ?", "Zoë 李 🙂", "7", "007"]
    for name in names:
        tutor.add_item(name, name)
        assert tutor.observe(name, name, True, DAY)
    too_long = [] if is_file(place) else [np.random.default_rng(0).bytes(9000).hex()]
    for name in ["a\0b", "\ud800", *too_long]:
        with pytest.raises(InputError, match="name") as error:
            tutor.observe(name, "q0", True, DAY)
        assert not isinstance(error.value, OSError)
    table = Tutor(COURSE, store=place).answers()
    assert table["learner"].tolist() == table["item"].tolist() == table["skills"].tolist() == names


def test_a_tutor_outlives_a_crash_of_its_server(server):
    place = server.new_store()
    tutor = filled(place + "%20-csynchronous_commit=off")
    idle = Tutor(COURSE, store=place)
    assert tutor.observe("ann", "q0", True, 5)
    server.crash()
    try:
        with pytest.raises(InputError, match="cannot be reached"):
            tutor.observe("ann", "q0", True, 6)
    finally:
        server.start()
    assert len(stored(idle)) == 41
    assert tutor.observe("ann", "q0", True, 6)


def test_a_forgotten_learner_leaves_no_trace_in_the_files_or_in_other_tutors(tmp_path, impatient):
    path = str(tmp_path / "class.sqlite")
    tutor = filled(path, 1500)
    other = Tutor(COURSE, store=path)
    moment = 1_234_567.891
    for number in range(100):
        tutor.observe("Zaphod", "q0", True, moment, number)
        tutor.observe(f"learner {number}", "q0", True, 5)
    other.next("Zaphod", 31 * DAY)

    def traces():
        content = b"".join(files_in(tmp_path).values())
        return [trace in content for trace in (b"Zaphod", np.array(moment, ">f8").tobytes())]

    def expect(found):  # To read the files in this process would release its locks on them.
        in_forks(lambda: np.testing.assert_equal(traces(), [found, found]))

    expect(True)
    with another_program(path) as reader:
        reader.execute("begin")
        reader.execute("select * from teachenv_answers").fetchall()
        with pytest.raises(InputError, match="keeps what was deleted"):
            tutor.forget("Zaphod")
        reader.execute("rollback")
        assert not tutor.forget("Zaphod")
        expect(False)  # The reader is still connected, so the log has not gone by itself.
    other.next("ann", 31 * DAY)
    assert b"Zaphod" not in pickle.dumps(other)
    assert len(stored(other)) == 1600
