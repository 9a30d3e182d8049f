"""The web workbench: thin routes over the library calls that the CLI uses."""
