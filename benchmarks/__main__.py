"""Run one benchmark: the module of its name, whose `run(data, options)` returns the closing JSON line."""

import argparse
import importlib
import json
import pkgutil
from pathlib import Path

import benchmarks


def main() -> None:
    modules = pkgutil.iter_modules(benchmarks.__path__)
    names = [
        module.name.replace("_", "-") for module in modules if not module.ispkg and module.name != "__main__"
    ]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", allow_abbrev=False)
    parser.add_argument("name", choices=names)
    parser.add_argument("--data", type=Path, required=True, help="the data folder; see docs/benchmarks.md")
    arguments, options = parser.parse_known_args()
    module = importlib.import_module(f"benchmarks.{arguments.name.replace('-', '_')}")

    from benchmarks.support.measure import scratch_home

    with scratch_home():
        result = module.run(arguments.data.resolve(), options)
    print(json.dumps({"benchmark": arguments.name, **result}))


if __name__ == "__main__":
    main()
