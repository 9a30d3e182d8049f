# The Dagster instance. A `conf/dagster.yaml` under EIGENTERM_HOME is laid over this file.
telemetry:
  enabled: false

# No sign-up form over the first page.
nux:
  enabled: false

# Output is not captured: it would hide the progress bars, and keep whatever a library printed.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# Each stage uses every core, so runs that the daemon starts take turns.
concurrency:
  runs:
    max_concurrent_runs: 1

# A run whose process was killed is marked as failed, and gives up its turn.
run_monitoring:
  enabled: true

retention:
  sensor:
    purge_after_days: 30
