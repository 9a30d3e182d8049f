# The Dagster instance. A `conf/dagster.yaml` under EIGENTERM_HOME is laid over this file.
telemetry:
  enabled: false

# No sign-up form over the first page.
nux:
  enabled: false

# Output is not captured: it would hide the progress bars, and keep whatever a library printed.
# Dagster marks this class as public, but exports it from no other module.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# Each stage uses every core, so builds that the daemon starts take turns.
concurrency:
  runs:
    tag_concurrency_limits:
      - {key: eigenterm/build, limit: 1}

# A run that never starts gives up its turn.
run_monitoring:
  enabled: true

# Only for runs that ask for it in their tags.
run_retries:
  enabled: true
  max_retries: 0

retention:
  sensor:
    purge_after_days: 30
