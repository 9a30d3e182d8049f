"""The verbs that run pipelines: build, sweep and the demo."""
