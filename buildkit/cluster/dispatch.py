"""Handing batches to Ray, which places them, and runs them again if their node is lost."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import ray
from ray.exceptions import RayError

from buildkit.cluster import parcels
from buildkit.cluster.worker import entry
from buildkit.cluster.worker.order import Batch, Order, Outcome
from buildkit.engine.report import Reporter
from buildkit.engine.sizing import MB

_NODE = "ray.io/node-id"
_RETRIES = 3
_SURVEY_SECONDS = 2.0
_CLEANING_SECONDS = 10.0


@dataclass(frozen=True)
class Node:
    name: str
    cores: int
    megabytes: int


class Cluster:
    """Shared by the threads of all packages."""

    def __init__(self, reporter: Reporter) -> None:
        self.head: str = ray.get_runtime_context().get_node_id()
        self._reporter = reporter
        self._build, self._discard = ray.remote(entry.build), ray.remote(entry.discard)
        self._lock, self._packing = threading.Lock(), threading.Lock()
        self._alive: dict[str, Node] = {}
        self._names: dict[str, str] = {}
        self._surveyed = -_SURVEY_SECONDS
        self._unfit: set[str] = set()
        self._chunks: dict[str, list[object]] = {}

    def nodes(self) -> dict[str, Node]:
        """Those that can compile, by id."""
        with self._lock:
            if time.monotonic() - self._surveyed >= _SURVEY_SECONDS:
                alive = {row["NodeID"]: _node(row) for row in ray.nodes() if row["Alive"]}
                for key in self._alive.keys() - alive.keys():
                    self._reporter.notice(
                        f"{self.name(key)} has left the cluster. Others take over its batches."
                    )
                self._names |= {key: node.name for key, node in alive.items()}
                self._alive, self._surveyed = alive, time.monotonic()
            return {key: node for key, node in self._alive.items() if node.cores and key not in self._unfit}

    def name(self, node: str) -> str:
        return self._names.get(node, node[:8])

    def cores(self) -> int:
        return sum(node.cores for node in self.nodes().values())

    def describe(self) -> str:
        nodes = self.nodes().values()
        gigabytes = sum(node.megabytes for node in nodes) / 1024
        return f"Compiling on {len(nodes)} machine(s) with {self.cores()} core(s) and {gigabytes:.0f} GB."

    def exclude(self, node: str, why: str) -> None:
        with self._lock:
            if node not in self._unfit:
                self._unfit.add(node)
                self._reporter.notice(f"{self.name(node)} gets no more work: {why}")

    def run(
        self,
        order: Order,
        batches: Sequence[Batch],
        sent: Sequence[parcels.Packable],
        check: Callable[[], None],
    ) -> Generator[tuple[Batch, Outcome], None, None]:
        """Each batch that ran, as it ends. Close the iterator to cancel the rest."""
        queue = deque(batches)
        running: dict[Any, tuple[Batch, int]] = {}
        visited: set[str] = set()
        try:
            while (queue or running) and (nodes := self.nodes()):
                check()
                roomiest = max(node.megabytes for node in nodes.values())
                for task in [task for task, (_, megabytes) in running.items() if megabytes > roomiest]:
                    # The only nodes that had room for it are gone, and Ray would wait for another for ever.
                    ray.cancel(task)
                    queue.appendleft(running.pop(task)[0])
                # Ray keeps no order between tasks that ask for different amounts, so it gets few at a time.
                while queue and len(running) <= self.cores() * 9 // 8:
                    batch = queue.popleft()
                    megabytes = min(batch.megabytes, roomiest)
                    running[self._submit(order, batch, megabytes)] = batch, megabytes
                for task in ray.wait(list(running), timeout=0.5)[0]:
                    batch, _ = running.pop(task)
                    try:
                        outcome: Outcome = ray.get(task)
                    except RayError as error:
                        why = str(error).strip().splitlines()[-1][:200]
                        self._reporter.notice(f"The cluster gave {len(batch.jobs)} file(s) back: {why}")
                        continue
                    if not outcome.in_place:
                        visited.add(outcome.node)
                    if outcome.unfit:
                        self.exclude(outcome.node, outcome.unfit)
                    for packable in sent:
                        if packable.parcel.name in outcome.lacks:
                            self._pack(packable, check)
                    if outcome.unfit or outcome.lacks:
                        queue.appendleft(batch)
                    else:
                        yield batch, outcome
            if queue or running:
                self._reporter.notice("No machine of the cluster can compile. Carrying on here.")
        finally:
            with suppress(RayError):
                for task in running:
                    ray.cancel(task)
                self._clean(order, visited)

    def _submit(self, order: Order, batch: Batch, megabytes: int) -> Any:
        with self._lock:
            unfit = {_NODE: f"!in({','.join(sorted(self._unfit))})"} if self._unfit else None
            chunks = {
                each.name: self._chunks[each.name] for each in order.parcels if each.name in self._chunks
            }
        task = self._build.options(
            num_cpus=1, memory=megabytes * MB, max_retries=_RETRIES, label_selector=unfit
        )
        return task.remote(replace(order, chunks=chunks), batch)

    def _pack(self, packable: parcels.Packable, check: Callable[[], None]) -> None:
        chunks = []

        def put(chunk: bytes) -> None:
            check()
            chunks.append(ray.put(chunk))

        with self._packing:
            if packable.parcel.name not in self._chunks:
                parcels.pack(packable, put)
                self._chunks[packable.parcel.name] = chunks

    def _clean(self, order: Order, visited: set[str]) -> None:
        trees = [parcel for parcel in order.parcels if not parcel.lasting]
        with self._lock:
            for parcel in trees:
                self._chunks.pop(parcel.name, None)
            nodes = visited & self._alive.keys()
        tasks = [
            self._discard.options(num_cpus=0, max_retries=0, label_selector={_NODE: node}).remote(trees)
            for node in nodes
        ]
        for task in ray.wait(tasks, num_returns=len(tasks), timeout=_CLEANING_SECONDS)[1] if tasks else ():
            ray.cancel(task)


def _node(row: dict[str, Any]) -> Node:
    resources = row["Resources"]
    name = f"{row['NodeManagerHostname']} ({row['NodeManagerAddress']})"
    return Node(name, int(resources.get("CPU", 0)), int(resources.get("memory", 0)) // MB)
