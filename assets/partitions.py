"""Each pipeline has one partition per edition or collection, and experiment."""

from collections.abc import Sequence

import dagster as dg

from eigenterm.store.catalog import KINDS, Kind

NAMES = {kind: dg.DynamicPartitionsDefinition(name=f"{kind}s") for kind in KINDS}
EXPERIMENTS = {kind: dg.DynamicPartitionsDefinition(name=f"{kind}_experiments") for kind in KINDS}
PARTITIONS = {
    kind: dg.MultiPartitionsDefinition({kind: NAMES[kind], "experiment": EXPERIMENTS[kind]}) for kind in KINDS
}


def partition_key(kind: Kind, name: str, experiment: str) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({kind: name, "experiment": experiment})


def name_and_experiment(kind: Kind, context: dg.AssetExecutionContext) -> tuple[str, str]:
    keys = PARTITIONS[kind].get_partition_key_from_str(context.partition_key).keys_by_dimension
    return keys[kind], keys["experiment"]


def add_partition(instance: dg.DagsterInstance, kind: Kind, name: str, experiment: str) -> None:
    instance.add_dynamic_partitions(str(NAMES[kind].name), [name])
    instance.add_dynamic_partitions(str(EXPERIMENTS[kind].name), [experiment])


def keep_partitions(instance: dg.DagsterInstance, kind: Kind, built: Sequence[tuple[str, str]]) -> None:
    """List these names and experiments, and no others. The runs of those that go are kept."""
    for place, dimension in enumerate(str(each[kind].name) for each in (NAMES, EXPERIMENTS)):
        wanted = {pair[place] for pair in built}
        instance.add_dynamic_partitions(dimension, sorted(wanted))
        for key in set(instance.get_dynamic_partitions(dimension)) - wanted:
            instance.delete_dynamic_partition(dimension, key)
