"""The cluster's `map` against the built-in one, and each way in which a cluster can fail."""

import os
import socket
import sys
from itertools import count, islice

import psutil
import pytest

from benchmarks.loopback import loopback_cluster
from pctl.api import cluster
from pctl.api.cluster import cluster_mapper
from pctl.errors import PctlError


def refuse(name):
    raise PctlError(f"Cannot read {name}.", hint="Mend it.")


@pytest.fixture(scope="module")
def address():
    with loopback_cluster(workers=1) as running:
        yield running.address


def test_results_come_lazily_and_in_order(address):
    with cluster_mapper(address) as mapper:
        assert list(islice(mapper(pow, count(), count(1)), 20)) == [n ** (n + 1) for n in range(20)]
        assert list(mapper(len, [(abs, -1), [1, 2, 3]])) == [2, 3]


def test_an_error_on_a_worker_keeps_its_message(address):
    with cluster_mapper(address) as mapper, pytest.raises(PctlError, match=r"part 3\.\nMend it"):
        list(mapper(refuse, ["part 3"]))


def test_a_worker_of_another_version_is_refused(address):
    from distributed import Client

    def pretend(version):
        from importlib import metadata

        vars(metadata).setdefault("real_version", metadata.version)
        metadata.version = (lambda name: version) if version else metadata.real_version

    with Client(address, set_as_default=False) as client:
        client.run(pretend, "0.0.1")
        try:
            with pytest.raises(PctlError, match=r"has pctl 0\.0\.1"), cluster_mapper(address):
                pass
        finally:
            client.run(pretend, None)


def test_a_local_cluster_works_in_other_processes_on_loopback_and_leaves_none(monkeypatch):
    monkeypatch.setattr("distributed.deploy.local.CPU_COUNT", 2)
    with cluster_mapper("local") as mapper:
        workers = [psutil.Process(pid) for pid in set(mapper(lambda _: os.getpid(), range(8)))]
        sockets = [each for p in [psutil.Process(), *workers] for each in p.net_connections()]
        assert psutil.Process() not in workers
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert not any(worker.is_running() for worker in workers)


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in [f"tcp://127.0.0.1:{unused.getsockname()[1]}", "tcp://127.0.0.1:port"]:
            with pytest.raises(PctlError, match=f"scheduler at {address}"), cluster_mapper(address):
                pass


def test_losing_all_workers_and_then_the_scheduler_ends_the_wait(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_WITHOUT_WORKERS", 0.1)
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 2)
    with loopback_cluster(workers=0) as running, cluster_mapper(running.address) as mapper:
        with pytest.raises(PctlError, match="has no workers"):
            list(mapper(abs, [1]))
        running.scheduler.kill()
        running.scheduler.wait()
        for _ in range(2):
            with pytest.raises(PctlError, match="scheduler was lost"):
                list(mapper(abs, [1]))


def test_the_extra_is_named_and_only_needed_with_an_address(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with cluster_mapper(None) as mapper:
        assert list(mapper(abs, [-1])) == [1]
    with pytest.raises(PctlError, match="extra 'cluster'"), cluster_mapper("local"):
        pass
