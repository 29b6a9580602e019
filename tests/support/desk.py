"""A worker without its process: the test takes tasks from a real broker and runs them in turn."""

from collections import Counter
from datetime import timedelta
from importlib import import_module

from sqlalchemy import delete, update

from unoarena_server.runtime import processes
from unoarena_server.runtime.settings import Queue, Settings, embedded_broker
from unoarena_server.store.clock import database_time
from unoarena_server.store.models import Process, TaskHold, Tournament
from unoarena_workers.broker import Broker, Task, make_app
from unoarena_workers.slots import Slots
from unoarena_workers.tasks.base import ArenaTask
from unoarena_workers.worker import Worker


class Desk:
    def __init__(self, database, folder, monkeypatch, measure_luck="needed"):
        urls = database.url.render_as_string(False), embedded_broker(folder)
        settings = Settings(*urls, measure_luck=measure_luck)
        for name in ("upkeep", "play", "ratings", "analysis"):
            import_module(f"unoarena_workers.tasks.{name}")
        self.database = database
        self.app = make_app(settings.broker_url)
        self.worker = Worker(settings, Broker(self.app), Slots(1, ()))
        monkeypatch.setattr(ArenaTask, "worker", self.worker, raising=False)

    def close(self):
        for analyst in self.worker.analysts:
            analyst.close()
        self.app.close()
        self.worker.database.engine.dispose()

    def announce(self, name, role="worker", queues=tuple(Queue), streams=(), offer=None):
        """Add a process's heartbeat, with the versions that are connected to it."""
        address = f"{name}.invalid:1" if role == "arbiter" else ""
        row = Process(id=name, role=role, host=name, pid=1, metrics="", address=address)
        row.queues, row.offer = ",".join(queues), offer
        with self.database.write() as session:
            processes.register(session, row)
            session.flush()
            processes.set_presence(session, name, dict.fromkeys(streams, 1))

    def take(self, queue):
        """Empty a queue, and return its tasks with their arguments."""
        taken = []
        with self.app.connection_for_read() as connection:
            while message := connection.default_channel.basic_get(queue, no_ack=True):
                taken.append((Task(message.headers["task"]), *message.payload[0]))
        return taken

    def run(self, task, *arguments):
        """With all its retries. Returns Celery's result."""
        return self.app.tasks[task].apply(arguments)

    def work(self, *queues):
        """Run tasks until these queues are empty, and count the states that they ended in."""
        ended = Counter()
        while tasks := [task for queue in queues for task in self.take(queue)]:
            ended.update((task[0], self.run(*task).state) for task in tasks)
        return ended

    def stall(self):
        """Make every tournament's last result a minute old."""
        with self.database.write() as session:
            then = database_time(timedelta(minutes=-1))
            session.execute(update(Tournament).values(progressed_at=then))

    def lift_holds(self):
        with self.database.write() as session:
            session.execute(delete(TaskHold))
