"""Each pipeline has one partition per edition or collection, and experiment."""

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
