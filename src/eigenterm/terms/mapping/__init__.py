"""People's decisions about phrases and concepts."""
