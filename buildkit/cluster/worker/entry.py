"""The functions that Ray calls."""

from collections.abc import Sequence

import ray

from buildkit.cluster.worker.order import Batch, Order, Outcome, Parcel
from buildkit.cluster.worker.shelf import Shelf
from buildkit.cluster.worker.task import compile_batch


def build(order: Order, batch: Batch) -> Outcome:
    return compile_batch(order, batch, ray.get_runtime_context().get_node_id(), ray.get)


def discard(parcels: Sequence[Parcel]) -> None:
    for parcel in parcels:
        Shelf.here().discard(parcel)
